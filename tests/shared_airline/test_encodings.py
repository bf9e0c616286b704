import pytest

from shared.encodings import decode

UNICODE = ["utf-8", "utf-8-sig"] + [
    f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")
]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_samples_read_right(encoding):
    for text in ("García", "Sí", "¿Sí?", "“Sí”", "ñ", "{}", "", "5 € – año", "a: \x1b[2J í"):
        assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", UNICODE)
def test_other_scripts_read_right(encoding):
    for text in ("say: 你好，请改签", "say: 👍", "say: да"):
        assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_into_a_file_counts(encoding):
    text = "a" * 100_000 + "í" + "b" * 99_999
    assert decode(text.encode(encoding)) == text


def test_bytes_that_are_no_text_are_refused_or_replaced():
    with pytest.raises(UnicodeDecodeError):
        decode(b"ab\x81")
    assert decode(b"ab\x81", "replace") == "ab\ufffd"
