"""Makes a lesson a program that can be tested: it reads its messages, and charges a bank."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from uv import find_uv_bin

from compare.core.system import paths
from compare.core.system.files import exclusive, short_digest
from compare.lab.impls import environments
from compare.lab.impls.folders import select_impls
from compare.lab.impls.lessons import Lesson, edits_of, replaced
from compare.shared.errors import InputError
from compare.testing.recipes import Language, recipe, write_guard
from compare.testing.recipes.guard_files import GUARD_FILES

TOOL = "pay_for_change"
FAILED = "The turn failed:"
"""The program says this and lives on, as a server would, so its threads are not lost."""
_NODE = (22, 13)


class _Edits(NamedTuple):
    """Each is a pattern and its replacement."""

    charge: tuple[str, str]
    loop: tuple[str, str]
    request: tuple[str, str]
    """`{}` stands for the recipe's second edit."""
    refusal: tuple[str, str]
    """The recipe asks that a tool raise its errors."""


_EDITS: dict[Language, _Edits] = {
    "python": _Edits(
        (
            r'    print\(f"Charged USD.*',
            "    import json, urllib.request\n"
            '    body = json.dumps({"reference": reference, "flight": flight, "usd": usd})\n'
            '    to = os.environ["BANK_URL"] + "/charges"\n'
            '    kind = {"Content-Type": "application/json"}\n'
            "    urllib.request.urlopen(urllib.request.Request(to, body.encode(), kind)).read()",
        ),
        (
            r'in MESSAGES:\n.*"Passenger:".*\n +(.*)',
            'in iter(lambda: input("> "), None):\n'
            "        try:\n"
            "            \\1\n"
            "        except Exception as error:\n"
            f"            print({FAILED!r}, repr(error))",
        ),
        (r'(print\("Agent:".*)', r"{} \1"),
        (r'return .*("Error: the booking.*").*', r"raise NotDone(\1)"),
    ),
    "javascript": _Edits(
        (
            r"  console.log\(`Charged USD.*",
            "  const body = JSON.stringify({ reference, flight, usd });\n"
            '  const headers = { "Content-Type": "application/json" };\n'
            '  const post = { method: "POST", headers, body };\n'
            "  const bank = await fetch(`${process.env.BANK_URL}/charges`, post);\n"
            "  if (!bank.ok) throw new Error(`the bank answered ${bank.status}`);\n"
            "  await bank.text();",
        ),
        (
            r'\(const message of MESSAGES\) \{\n.*"Passenger:".*\n(.*)',
            '(let message; process.stdout.write("> "), (message = (await lines.next()).value); ) {'
            f"try {{ \\1 }} catch (error) {{ console.log({FAILED!r}, error.message); }}",
        ),
        (r'await answer\("thread-1", message\)', "{}"),
        (r'return ("Error: the booking.*")', r"throw new NotDone(\1)"),
    ),
}


def write_program(lesson: Lesson, folder: Path, *, is_guarded: bool) -> Path:
    """A terminal gives a message no id. The recording's messages differ, so the text is the id."""
    edits, script = _EDITS[lesson.language], lesson.script.read_text(encoding="utf-8")
    if is_guarded:
        write_guard(folder / GUARD_FILES[lesson.language])
        code = recipe("blind", lesson.language, lesson.name, TOOL).code
        request = edits_of(code)[1].format('"passenger"', "message", 'answer("thread-1", message)')
        pattern, by = edits.request
        script = replaced(lesson.with_recipe(code), pattern, by.format(request))
        script = replaced(script, *edits.refusal)
    script = replaced(replaced(script, *edits.charge), *edits.loop)
    (program := folder / lesson.script.name).write_text(script, encoding="utf-8")
    return program


def interpreter(lesson: Lesson, folder: Path) -> list[str]:
    """The command that runs a script in this folder, with the packages of the lesson's header."""
    if lesson.language == "javascript":
        node = _node()
        npm = [str(node.with_name("npm")), "install", "--ignore-scripts", "--no-audit", "--prefix"]
        packages = _installed(lesson, [*npm, ".", *lesson.pins], path=node.parent)
        (folder / "node_modules").symlink_to(packages / "node_modules")
        return [str(node)]
    if lesson.has_impl:  # A test holds its pins to the impl's lock.
        python = environments.ensure(select_impls([lesson.name])[0])
    else:
        uv = find_uv_bin()
        create = [uv, "venv", "--no-project", "--clear", "--python", sys.executable, "venv"]
        install = [uv, "pip", "install", "--python", "venv", *lesson.pins]
        python = _installed(lesson, create, install) / "venv/bin/python"
    # An isolated Python finds no guard beside the script, and cannot start warm.
    return [str(python), *(flag for flag in environments.python_flags() if flag != "-I")]


def _installed(lesson: Lesson, *commands: list[str], path: Path | None = None) -> Path:
    folder = paths.cache_dir() / "envs" / short_digest(" ".join(lesson.pins).encode())
    env = os.environ | ({"PATH": f"{path}{os.pathsep}{os.environ['PATH']}"} if path else {})
    with exclusive(folder):
        folder.mkdir(exist_ok=True)
        for command in () if (folder / "ready").exists() else commands:
            done = subprocess.run(
                command, cwd=folder, env=env, capture_output=True, text=True, check=False
            )
            if done.returncode:
                told = " ".join(done.stderr.split())[-400:]
                raise InputError(f"{lesson.name} cannot be installed ({told}); correct that")
        (folder / "ready").touch()
    return folder


def _node() -> Path:
    for node in filter(None, (shutil.which("node", path=at) for at in os.get_exec_path())):
        version = subprocess.check_output([node, "--version"], text=True)
        if tuple(map(int, re.findall(r"\d+", version))) >= _NODE:
            return Path(node)
    raise InputError("the JavaScript lessons need Node 22.13 or later; put one anywhere on PATH")
