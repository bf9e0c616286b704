"""Why a program did not get through its conversation, from what it was seen to do."""

import re
from collections.abc import Sequence

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Exchange, Replied
from compare.shared.errors import InputError
from compare.testing.programs.redirects import hint_for

_OF_THE_NETWORK = re.compile(
    r"connect|proxy|tunnel|resol|getaddrinfo|ENOTFOUND|EAI_|fetch failed|unreachable|"
    r"name or service|timed out|\b403\b",
    re.IGNORECASE,
)
_BY_SYMPTOM = {
    r"\AHTTP [34]": "check that --post, --body and --header are what the server expects",
    "EOFError": "it reads messages in a loop, so give its command as --start, with no --run",
    r"curl: \(22\)|JSONDecodeError|in JSON at": (
        "to send a server JSON, use --post and --body, which quote the message"
    ),
    r"\A--start": "check that command",
}
_READ_THE_URL = "check that it runs, and that it reads ANTHROPIC_BASE_URL or OPENAI_BASE_URL"


def error_in(events: Sequence[Event], logged: str = "") -> str:
    """Of the last turn. A server may log its exception, and answer as if all were well."""
    error = next((one.error for one in tally.only(Replied, events)[-1:]), None) or ""
    printed = f"it printed {logged}" if logged not in error else ""
    return "; ".join(filter(None, (error, printed)))


def never_called(events: Sequence[Event], logged: str = "") -> InputError:
    error = error_in(events, logged)
    remedy = _remedy(events, error) or (
        f"mend that, or {_READ_THE_URL}" if error else _READ_THE_URL
    )
    return InputError(
        f"the program never called the stand-in model ({error or 'it ended with no error'}); "
        + remedy
    )


def never_offered(
    tool: str, offered: Sequence[str], events: Sequence[Event], logged: str, otherwise: str
) -> InputError:
    """`otherwise` is the remedy for a program that simply lacks the tool."""
    error, had = error_in(events, logged), f"(it offered {', '.join(offered) or 'none'})"
    remedy = _remedy(events, error)
    if error:
        return InputError(
            f"the program failed ({error}) before it offered the model {tool} {had}; "
            + (remedy or f"mend that first. If it is harmless, {otherwise}")
        )
    if remedy:
        otherwise += f". Also, {remedy}"
    return InputError(f"the program never offered the model {tool} {had}; {otherwise}")


def for_a_stall(events: Sequence[Event], *, is_running_away: bool) -> str:
    """What mends a program that had to be ended, by what it was waiting for."""
    turn = next(one for one in tally.turns(events) if one.replied.stalled)
    last = next(reversed(tally.llm_calls(turn.events)), None)
    if is_running_away:
        return "Limit the model calls of one turn, and fail the turn at the limit."
    if last is None:
        return "It never asked the model. Look for a lock that a failed or killed turn still holds."
    if last.status is None:
        return "Give each model request a time limit."
    if last.error or not (last.reply and last.reply.stop):
        return "Put a limit on the wait after a model's error, and then fail the turn."
    if names := ", ".join(dict.fromkeys(call.name for call in last.reply.calls)):
        return (
            f"Give {names} a time limit, and fail the call if its connection or process is gone. "
            "If the program was waiting for a yes, add --approve MESSAGE."
        )
    return "The model had answered. End the turn then, and close what keeps the program running."


def for_a_blocked_host(host: str, *, may_be_the_cause: bool = True) -> str:
    """To allow a provider's own host would send the test to a real model."""
    advice = hint_for(host) or f"--allow {host} admits it."
    return f"The program was kept from {host}." + f" {advice}" * may_be_the_cause


def _remedy(events: Sequence[Event], error: str) -> str | None:
    """A blocked host is often only telemetry, so it is blamed last, and only if the error fits."""
    blocked = tally.blocked_hosts(events)
    turned_away = [e for e in tally.only(Exchange, events) if e.refused or e.status == 404]
    # A client may ask for something that it can do without, and take the 404 in its stride.
    for one in (e for e in reversed(turned_away) if e.refused or "404" in error or not error):
        return f"its request to {one.path} got a {one.status} ({one.error}), so change that request"
    if host := next(filter(hint_for, blocked), None):
        return f"it asked {host} in place of the stand-in. {hint_for(host)}"
    for host in (host for host in blocked if host in error):
        return _allow(host)
    for symptom, remedy in _BY_SYMPTOM.items():
        if re.search(symptom, error) and not (blocked and error.startswith("--start")):
            return remedy
    return _allow(blocked[0]) if blocked and (not error or _OF_THE_NETWORK.search(error)) else None


def _allow(host: str) -> str:
    return (
        f"it was kept from {host}. If that is its model, make it read ANTHROPIC_BASE_URL "
        f"or OPENAI_BASE_URL, and otherwise add --allow {host}"
    )
