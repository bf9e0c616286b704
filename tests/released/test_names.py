"""Every released import path, function and parameter still works.

`names.txt` is frozen. In it `?` marks an optional parameter, and `*` one that is keyword-only.
"""

import functools
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import compare
from compare.moved import MOVED

LINES = Path(__file__).with_name("names.txt").read_text().splitlines()
RELEASED = [re.fullmatch(r"([\w.]+):?([\w.]*)(?:\((.*)\))?", line).groups() for line in LINES]


@pytest.mark.parametrize("package", sorted({".".join(m.split(".")[:2]) for m, _, _ in RELEASED}))
def test_released_names_take_their_released_parameters(package):
    for module, name, parameters in RELEASED:
        if not f"{module}.".startswith(f"{package}.") or (package == "compare" != module):
            continue
        found = importlib.import_module(module)
        found = functools.reduce(getattr, filter(None, name.split(".")), found)
        if parameters is None:
            continue
        signature, given = inspect.signature(found), parameters.split()
        kept = [p for p in signature.parameters.values() if p.name != "self"]
        signature = signature.replace(parameters=kept)
        positional = [p.rstrip("?") for p in given if not p.startswith("*")]
        assert list(signature.parameters)[: len(positional)] == positional, f"{module}:{name}"
        for call in (given, [p for p in given if not p.endswith("?")]):
            signature.bind(**{p.strip("*?"): None for p in call})


def test_an_old_path_gives_the_very_same_object():
    from compare.hosting.router import Router
    from compare.switchboard import Switchboard

    assert Switchboard is Router
    with pytest.raises(ImportError):
        importlib.import_module("compare.standin.never_was")


def test_old_paths_work_in_a_new_process_and_load_nothing_until_used():
    program = """
import sys, compare
assert not {"aiohttp", "pydantic", "compare.check"} & set(sys.modules)
from compare import paths, tally
from compare.evidence import Said
from compare.cli import main
from compare.slots import *
import compare.standin.policy
assert paths.IMPLS.is_dir() and tally.turns([]) == [] and weight and compare.standin.policy.respond
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_api_is_there():
    assert all(getattr(compare, name).__name__ == name for name in compare.__all__)


def test_the_project_itself_uses_only_new_paths():
    root = Path(compare.__file__).parent
    gone = {old.removesuffix(".*") for old in MOVED if ":" not in old}
    for file in root.rglob("*.py"):
        for module, names in re.findall(r"from compare\.?([\w.]*) import (.*)", file.read_text()):
            folder = root.joinpath(*module.split("."))
            if module in gone or not module:
                for name in (imported.split(" as ")[0] for imported in names.split(", ")):
                    assert (folder / name).is_dir() or (folder / f"{name}.py").exists(), file
