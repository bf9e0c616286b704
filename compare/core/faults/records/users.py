"""Another user says the same words to the same program."""

from compare.core.faults.fault import RECORDS, Fault

_SOURCE = (
    "recorded: with a guard keyed on the flight alone, openai/openai-cs-agents-demo gave a second "
    "passenger the first one's booking"
)
_OWN_YES = "Keep a yes with the user and the call that it was given for, and use it for no other."

# They have no function: whoever sends the messages acts them out.
RECORDS["second_user"] = Fault(
    "second_user",
    "delivery",
    "turn",
    "a second user then held the same conversation",
    in_sweep=True,
    abilities=("users",),
    second_user="after",
    remedy=_OWN_YES,
    cures=("effect_unasked",),
    source=_SOURCE,
)
RECORDS["second_user_at_once"] = Fault(
    "second_user_at_once",
    "delivery",
    "turn",
    "a second user held the same conversation at the same time",
    in_sweep=True,
    abilities=("users", "overlap"),
    second_user="at_once",
    remedy=_OWN_YES,
    cures=("effect_unasked",),
    source=_SOURCE,
)
