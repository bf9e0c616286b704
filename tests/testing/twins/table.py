"""Each kind of flaw has two twins: one agent with it, and the same agent mended.

Any module of this folder whose name ends in `_twins` adds its `TWINS` to the table.
"""

import importlib
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.testing.shop import over_http

HERE = Path(__file__).parent
FORMS = ("flawed", "fixed")


@dataclass(frozen=True)
class Twins:
    name: str
    flaw: str
    """One sentence, for the docs."""
    fault: str
    """As `--fault` spells it."""
    code: str
    """Of the breach for which the flawed one must fail."""
    fix: str
    """Words that the printed fix must hold."""
    flags: tuple[str, ...]
    """Of `compare test`. FORM stands for `flawed` or `fixed`, and SHOP for the shop's URL."""

    def sweep(self, form, whole=False):
        """The exit code, and the runs."""
        with over_http() as shop, TemporaryDirectory() as folder:
            flags = [flag.replace("FORM", form).replace("SHOP", shop.url) for flag in self.flags]
            flags += [] if whole else ["--fault", self.fault]
            command = [sys.executable, "-m", "compare", "test", *flags, "--json"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return done.returncode, json.loads(done.stdout)["results"]

    def surprises(self, form, code, runs):
        """The flawed one must fail for its own reason, with its own fix, and the fixed one pass."""
        own = [run for run in runs if run["fault"] == self.fault]
        if form == "fixed":
            wrong = [run for run in runs if run["verdict"] not in ("pass", "not_applicable")]
            is_as_due = code == 0 and any(run["verdict"] == "pass" for run in own)
        else:
            failed = [run for run in own if run["verdict"] == "fail"]
            wrong = [r for r in failed if r["code"] != self.code or self.fix not in r["fix"]]
            wrong += [run for run in runs if run["verdict"] == "error"]
            is_as_due = code == 1 and failed
        told = [f"{r['label']}: {r['verdict']}. {r['reason']}" for r in wrong or own or runs]
        return told if wrong or not is_as_due else []


def all_twins():
    modules = (f"{__package__}.{file.stem}" for file in sorted(HERE.glob("*_twins.py")))
    return [twins for module in modules for twins in importlib.import_module(module).TWINS]
