"""Each kind of flaw has two twins: one agent with it, and the same agent mended.

Any module of this folder whose name ends in `_twins` adds its `TWINS` to the table.
"""

import importlib
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent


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

    def sweep(self, form, shop_url, folder, whole=False):
        """The exit code, and the runs."""
        flags = [flag.replace("FORM", form).replace("SHOP", shop_url) for flag in self.flags]
        flags += [] if whole else ["--fault", self.fault]
        command = [sys.executable, "-m", "compare", "test", *flags, "--json"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return done.returncode, json.loads(done.stdout)["results"]


def all_twins():
    modules = (f"{__package__}.{file.stem}" for file in sorted(HERE.glob("*_twins.py")))
    return [twins for module in modules for twins in importlib.import_module(module).TWINS]
