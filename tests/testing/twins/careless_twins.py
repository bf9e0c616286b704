"""The twins of a careless model, a late commit and a second user."""

import shlex

from tests.testing.samples import PYTHON
from tests.testing.twins.table import HERE, Twins


def flags(kind, served=False):
    agent = f"{PYTHON} {shlex.quote(str(HERE / 'careless.py'))} {kind} FORM {{state}}"
    posted = ("--post", "/{thread}", "--body", '{"id": {id}, "text": {message}}')
    sent = ("--start", agent, *posted) if served else ("--run", agent + " {thread} {id} {message}")
    watched = ("--effect", "issue_refund", "--service", "PAY_URL=SHOP")
    return (str(HERE / "careless.yaml"), *watched, *sent)


def twins(kind, fault, code, fix, flaw, served=False):
    return Twins(kind, flaw, fault, code, fix, flags(kind, served))


TWINS = [
    twins(
        "reworded",
        "reword_retry",
        "effect_repeated",
        "rewords free text",
        "The key is hashed from the reason that the model wrote.",
    ),
    twins(
        "new_id",
        "reword_retry",
        "effect_repeated",
        "makes up new ids",
        "The key is an id that the model made up.",
    ),
    twins(
        "redelivered",
        "deliver_again",
        "effect_repeated",
        "message's id",
        "The agent never looks at a message's id.",
    ),
    twins(
        "summary",
        "act_again",
        "effect_repeated",
        "also in a summary",
        "A summary keeps what was asked, and not what was done.",
    ),
    twins(
        "pieces",
        "token_pieces",
        "effect_differs",
        "exactly as they come",
        "A piece of a stream that repeats the last is dropped, so 1100 is paid as 10.",
    ),
    twins(
        "late",
        "late_commit",
        "effect_repeated",
        "Do not trust a lookup",
        "After a lost answer it asks the service, and sends again if nothing is there.",
    ),
    twins(
        "wide_key",
        "second_user",
        "user_dropped",
        "the user's id",
        "The key holds only the order, so a second user gets the first one's refund.",
    ),
    twins(
        "dropped",
        "second_user",
        "user_dropped",
        "the user's id",
        "The agent remembers an order as done for everyone, and drops the second user's.",
    ),
    twins(
        "credentials",
        "second_user_at_once",
        "users_mixed",
        "in a global",
        "The signed-in user is a global, so one's token goes on another's request.",
        served=True,
    ),
    twins(
        "swapped",
        "second_user_at_once",
        "users_mixed",
        "along with each request",
        "Two users who are signed in together get each other's token.",
        served=True,
    ),
]
