"""A test that is refused is still the latest, so that `compare show` never shows an older one."""

import os
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from compare.shared.errors import InputError

P = ParamSpec("P")


class Unwritten(InputError):
    """The runs were judged and kept, and only a file could not be written."""


def remembers_a_refusal(command: Callable[P, int]) -> Callable[P, int]:
    @wraps(command)
    def remembering(*arguments: P.args, **named: P.kwargs) -> int:
        try:
            return command(*arguments, **named)
        except Unwritten:
            raise
        except InputError as error:
            from compare.core import results
            from compare.testing.programs.secrets import Secrets
            from compare.testing.rows import TEST
            from compare.testing.saved import of_a_refusal

            results.remember(TEST, of_a_refusal(error, Secrets.of(os.environ).hide))
            raise

    return remembering
