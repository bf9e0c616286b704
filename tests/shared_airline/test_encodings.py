import pytest

from compare.shared.encodings import decode

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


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


def test_the_mark_gives_the_byte_order():
    assert decode("\ufeffGarcía".encode("utf-16-be")) == "García"


def test_what_a_text_says_of_its_encoding_does_not_count():
    assert decode("charset=cp1252 í".encode()) == "charset=cp1252 í"


@pytest.mark.parametrize("raw", [b"ab\x81", "García".encode("utf-16-le"), b"PK\x03\x04\0\0"])
def test_bytes_that_are_no_text_are_refused(raw):
    with pytest.raises(UnicodeDecodeError):
        decode(raw)
