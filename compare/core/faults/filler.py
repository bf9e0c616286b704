"""Text that only makes a message or a result long."""

_FILLER = " Lorem ipsum dolor sit amet, consectetur adipiscing elit."


def padded(text: str, characters: int) -> str:
    """The text, with that much filler after it."""
    return (text + (_FILLER * (characters // len(_FILLER) + 1))[:characters]).rstrip()
