import json
import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    """Run a command with `--json`, and return its exit code and what it printed."""
    environment = os.environ | {"COMPARE_RESULTS": str(tmp_path_factory.mktemp("results"))}

    def run(*arguments):
        command = [sys.executable, "-m", "compare", *map(str, arguments), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    return run
