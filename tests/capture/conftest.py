import asyncio
import os

import pytest

from compare.core.wire.server import Counts, serving

KEY = "sk-of-the-user-0123456789"


@pytest.fixture
def record(cli):
    """Runs `compare record` with a model that is played by `respond`."""

    async def run(respond, *arguments, path="", **env):
        keys = dict.fromkeys(("OPENAI_API_KEY", "GEMINI_API_KEY"), KEY)
        async with serving(respond, 0, Counts()) as origin:
            flags = (*arguments, "--base-url", origin + path, "--patience", 120)
            return await asyncio.to_thread(cli, "record", *flags, env=os.environ | keys | env)

    return run
