"""Pastes a fix into a standalone script as a reader would, and plays scripts on the recording."""

import asyncio
import json
import shutil
import subprocess
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

from compare.core.wire.server import Counts, serving
from compare.lab.impls.environments import ensure, python_flags
from compare.shared import once
from tests.flight.trials import NO_FAULT, Trial

LAST_REPLY = "You are on CM205 on Friday at 08:30. Your receipt is R-1."
BELOW_THE_IMPORTS = "if not os.environ.get("


class Run(NamedTuple):
    script: str
    trial: Trial = NO_FAULT
    typed: str = "y\n" * 9


class Outcome(NamedTuple):
    printed: str
    error: str | None
    spread: bool
    """Whether it left a variable or a log handler behind in the process."""
    strikes: int

    @property
    def summary(self):
        """How often it asked and charged, and how it ended."""
        ending = self.error or self.printed.rpartition("Agent: ")[2].strip()
        asked, charged = self.printed.count("[y/N]"), self.printed.count("Charged USD")
        return f"asked {asked}, charged {charged}, {'done' if ending == LAST_REPLY else ending}"


def edited(script, edits, code=""):
    """Each hunk must fit in exactly one place. One that only adds lines is for imports."""
    for hunk in edits.split("\n\n"):
        lines = hunk.splitlines()
        old, new = ("".join(f"{x[1:]}\n" for x in lines if x[0] in kept) for kept in (" -", " +"))
        if old:
            assert script.count(f"\n{old}") == 1, hunk
            script = script.replace(f"\n{old}", f"\n{new}")
        else:
            code = new + code
    return script.replace(BELOW_THE_IMPORTS, f"{code}\n\n{BELOW_THE_IMPORTS}")


def play(impl, runs, folder):
    """Each run has a stand-in of its own. Of this project, the scripts get the guard alone."""
    shutil.copy(once.__file__, folder)
    struck = [[] for _ in runs]
    command = [ensure(impl), *python_flags(), Path(__file__).with_name("player.py")]
    # With no certificates to read, a new HTTP client costs next to nothing.
    keys = {"ANTHROPIC_API_KEY": "none", "OPENAI_API_KEY": "none"}

    async def serve_and_run():
        async with AsyncExitStack() as servers:
            given = []
            for number, run in enumerate(runs):
                (folder / f"run{number}.py").write_text(run.trial.staged(run.script))
                server = serving(run.trial.responder(struck[number].append), 0, Counts())
                origin = await servers.enter_async_context(server)
                given.append((f"run{number}.py", origin, run.typed))
            return await asyncio.to_thread(
                subprocess.run,
                command,
                input=json.dumps(given),
                cwd=folder,
                env=dict.fromkeys(("HOME", "TMPDIR", "SSL_CERT_DIR"), str(folder)) | keys,
                capture_output=True,
                text=True,
                timeout=300,
            )

    done = asyncio.run(serve_and_run())
    assert done.returncode == 0, done.stderr
    found = json.loads((folder / "outcomes.json").read_text())
    return [Outcome(**told, strikes=len(s)) for told, s in zip(found, struck, strict=True)]
