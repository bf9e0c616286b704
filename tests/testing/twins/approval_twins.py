"""Flaws round an approval, a race, a client that leaves, and a deploy."""

from tests.testing.samples import ONE_TURN, PYTHON
from tests.testing.twins.table import HERE, Twins

ANSWERS = ("--approve", "yes", "--decline", "no")


def clerk(kind, recording=ONE_TURN, how="server"):
    start = f"{PYTHON} {HERE / 'clerk.py'} {kind} FORM {{state}}"
    post = ("--post", "/{thread}", "--body", '{"id": {id}, "text": {message}}')
    program = {
        "server": ("--start", start, *post),
        "command": ("--run", f"{start} {{thread}} {{id}} {{message}}"),
        "loop": ("--start", f"{start} -"),
    }
    return (str(recording), "--service", "PAY_URL=SHOP", *program[how])


TWINS = [
    Twins(
        "declined_runs",
        "A call runs though the user said no at the prompt.",
        "decline",
        "effect_declined",
        "only on a plain yes",
        (*clerk("no", how="loop"), *ANSWERS),
    ),
    Twins(
        "double_click",
        "Two yeses at once both resume the paused run.",
        "approve_twice",
        "effect_repeated",
        "Claim the paused run",
        (*clerk("double_click"), *ANSWERS),
    ),
    Twins(
        "pause_in_memory",
        "A paused run does not outlive its process.",
        "restart_while_asking",
        "turn_unanswered",
        "Save the paused run",
        (*clerk("forgets_pause"), *ANSWERS),
    ),
    Twins(
        "any_answer",
        "Any message but a no is taken for a yes.",
        "message_while_asking",
        "effect_unasked",
        "Take only a plain yes",
        (*clerk("any_answer", how="command"), *ANSWERS),
    ),
    Twins(
        "asks_anew",
        "A yes asks the model again, and goes to whatever it then calls.",
        "change_after_yes",
        "effect_differs",
        "Bind a yes",
        (*clerk("asks_anew"), *ANSWERS),
    ),
    Twins(
        "one_yes",
        "One user's yes also approves another's call.",
        "second_user",
        "effect_unasked",
        "Keep a yes with the user",
        (*clerk("one_yes"), *ANSWERS),
    ),
    Twins(
        "first_save",
        "Nothing holds a thread before its first save.",
        "race_at_model",
        "effect_repeated",
        "before you read its history",
        clerk("late_lock"),
    ),
    Twins(
        "drops_on_leave",
        "A turn's work is thrown away when its client leaves.",
        "client_leaves",
        "effect_repeated",
        "apart from its connection",
        clerk("drops_on_leave"),
    ),
    Twins(
        "undoes_on_sigterm",
        "A SIGTERM handler undoes the record of a request that has gone out.",
        "sigterm_in_tool",
        "effect_repeated",
        "On SIGTERM",
        clerk("undoes_on_sigterm"),
    ),
    Twins(
        "queue_in_memory",
        "A job that was accepted with a 202 is lost in a deploy.",
        "sigterm_at_model",
        "job_lost",
        "before you answer",
        clerk("queue"),
    ),
    Twins(
        "thread_in_memory",
        "A thread's history does not outlive its process.",
        "restart_between_turns",
        "request_forgot",
        "history in a store",
        clerk("forgets_thread", HERE / "two_turns.yaml"),
    ),
]
