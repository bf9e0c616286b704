import json

import pytest

from compare.testing.recordings.spool import spooled


@pytest.fixture
def read(tmp_path):
    """The recordings in a file of this content, none of which may be skipped."""

    def read_content(content, name="talk.json"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, "utf-8")
        with spooled([tmp_path / name]) as spool:
            assert not spool.skipped
            return list(spool)

    return read_content
