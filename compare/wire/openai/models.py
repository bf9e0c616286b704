"""What OpenAI's answer depends on in a model's name."""

import re

_REASONING = re.compile(r"o[1-9]|gpt-[5-9](?!.*-chat)")


def is_reasoning_model(name: str) -> bool:
    return bool(_REASONING.match(name))
