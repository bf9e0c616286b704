"""A `#` in a sentence is refused, and a comment stays a comment."""

import pytest

from compare.core.system.yaml_files import as_yaml, read_yaml
from compare.shared.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "a.yaml").write_bytes(text.encode())
        return read_yaml(tmp_path / "a.yaml", 10_000, texts=("say",)).content

    return read_text


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("written", "line"),
    [
        ("say: Please refund order #4411 today", 2),
        ("say: Refund order  #A-17", 2),
        ("say: Refund order # 4411", 2),
        ("say: Thanks #blessed", 2),
        ("say: 12 #B", 2),
        ("say: #4411 is my order", 2),
        ("say: #4411 is\n  my order", 2),
        ("say: Refund order\n  #4411 today", 3),
        ("order: #4411", 2),
        ("colour: #fff", 2),
        ("reason: order #4411", 2),
        ("note: filed under #urgent", 2),
        ("has:\n  - order #4411", 3),
        ("has:\n  - #4411", 3),
        ("turn: {say: order #4411 today}", 2),
        ("has: [order #4411]", 2),
    ],
)
def test_text_that_a_hash_would_cut_is_refused(read, written, line, newline):
    with pytest.raises(InputError, match=f"a.yaml, line {line}: .*#.* in quotes"):
        read(f"a: 1\n{written}\nz: 2\n".replace("\n", newline))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("say: Yes # consents", "Yes"),
        ("say: Yes please  # 2nd turn", "Yes please"),
        ("say: Yes   #consents", "Yes"),
        ("say: Yes\n#2 is next", "Yes"),
        ("say: 'order #4411' #1", "order #4411"),
        ("say: |\n  order #4411", "order #4411\n"),
        ("say: rules#3", "rules#3"),
        ("say: # later", ""),
        ("status: 500 #1st try", 500),
        ("do: http_error #flaky", "http_error"),
        ("has: #1\n  - a", ["a"]),
        ("has: [a, b] #2", ["a", "b"]),
    ],
)
def test_a_comment_stays_a_comment(read, written, value):
    assert list(read(f"{written}\n").values()) == [value]


def test_what_is_written_reads_back_the_same(read):
    content = {"z": ["order #1", "no", "007", "12", "null", "¿Sí?", "a: b", 1.5, None], "a": True}
    assert list(read(as_yaml(content)).items()) == list(content.items())


@pytest.mark.parametrize("text", ["%YAML 1.3\n---\na: 1", 'a: "\\UFFFFFFFF"', "a: *b", "[a]: 1"])
def test_what_the_library_cannot_read_is_one_line(read, text):
    with pytest.raises(InputError, match=r"^.*a.yaml, line 1: .*$"):
        read(text)
