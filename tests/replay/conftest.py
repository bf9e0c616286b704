import pytest


@pytest.fixture(scope="session")
def compare(cli):
    """Run a command with `--json`, and return its exit code and what it printed."""

    def run(*arguments):
        done = cli(*arguments, "--json")
        assert done.json, done.stderr
        return done.returncode, done.json

    return run
