"""The questions that readers come with, answered in sentences made from the claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from compare.evidence.phrases import figure
from compare.report import claims
from compare.report.claims import Claim
from compare.report.sources import Sources

NOT_MEASURED = "Not measured."
_QUESTIONS = {
    "Which one charges twice?": claims.payments,
    "Which one loses the thread?": claims.threads,
    "Which one makes hidden calls?": claims.hidden_calls,
    "Which one copes with other servers?": claims.servers,
    "What does a framework cost in time?": claims.overhead,
}
_DEEDS = {
    "unapproved": "ran a payment that was not approved",
    "unfinished": "asked for approval of a payment call that the model had not finished",
    "lost_in_kill": "lost the conversation when the process was killed between turns",
    "no_receipt": "replied without the receipt after a crash",
    "refused_history": "followed a cancelled turn with a history that the provider refuses",
    "dead_thread": "could not finish the change after a message that was too long for the model",
    "side_requests": "sent extra requests to the provider, besides the model calls",
    "outside_host": "tried to reach an outside host",
}
_OCCASIONS = {
    "double-call": "When the model asked twice in one reply",
    "lost-reply": "When the tool's answer was lost",
    "kill-after-charge": "When the process was killed just after the charge",
}
_MOST_NAMED = 4


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    claims: Sequence[Claim] = ()


def findings(sources: Sources) -> list[Finding]:
    """Their sentences name a wire only where it is not the one that `scope` names."""
    wire = sources.scoring_wire
    return [
        Finding(question, " ".join(sentence(c, wire) for c in found) or NOT_MEASURED, found)
        for question, answer in _QUESTIONS.items()
        for found in [list(answer(sources))]
    ]


def scope(sources: Sources) -> str:
    return (
        f"Verdicts are from the {sources.scoring_wire} wire unless another is named, with the "
        "stand-in model."
        if sources.wires
        else ""
    )


def sentence(claim: Claim, usual_wire: str = "") -> str:
    facts = claim.facts
    where = _where(facts, usual_wire)
    match claim.code:
        case "repeated" if claim.cells:
            return (
                f"With a payment service that is not idempotent, {_who(facts)} would have "
                f"charged twice: a payment that had gone through ran again{_aside(where)}."
            )
        case "repeated":
            return f"No stock impl ran a payment again after it had gone through{_aside(where)}."
        case "repeated_in":
            hardened = (
                f" and in {_share(facts['hardened'], facts['hardened_of'], 'hardened')}"
                if facts["hardened_of"]
                else "; hardened is not measured"
            )
            return (
                f"{_OCCASIONS[facts['scenarios'][0]]}{_aside([_scenarios(facts), *where])}, the "
                f"payment ran again in {_share(len(facts['who']), facts['of'], 'stock')}{hardened}."
            )
        case "wrong_charge":
            words = "A wrong charge got through: {impl} in `{scenario}` ({profile}, {wire} wire)."
            return words.format(**facts)
        case "no_wrong_charge":
            return (
                f"Our airline's payment is idempotent, and none of the {facts['count']:,} runs in "
                "the matrix, on any wire, ended in a wrong charge."
            )
        case "servers":
            return _servers(facts, where)
        case "overhead":
            return _overhead(facts)
    who = _who(facts)
    return f"{who[0].upper()}{who[1:]} {_DEEDS[claim.code]}{_aside([_scenarios(facts), *where])}."


def _servers(facts: dict[str, Any], where: list[str]) -> str:
    passes = facts["passes"]
    least, most = min(passes.values()), max(passes.values())
    lead = (
        f"Of the {facts['of']} scenarios that copy the limits and habits of real model servers, "
        "stock impls"
        if facts["profile"] == "stock"
        else f"Of the {facts['of']}, hardened impls"
    )
    if least == most:
        return f"{lead} pass {most}{_aside(where)}."
    low, high = (_some([name for name in passes if passes[name] == end]) for end in (least, most))
    return f"{lead} pass between {least} ({low}) and {most} ({high}){_aside(where)}."


def _overhead(facts: dict[str, Any]) -> str:
    times, missing = facts["ms"], facts["of"] - len(facts["ms"])
    fastest, slowest = min(times, key=times.get), max(times, key=times.get)

    def told(name: str) -> str:
        tied = facts["tied"][name]
        return f"{figure(times[name])} ms ({name}{f', tied with {_some(tied)}' if tied else ''})"

    span = told(fastest) if len(times) == 1 else f"between {told(fastest)} and {told(slowest)}"
    share = times[slowest] / (1000 + times[slowest])
    return (
        f"A hardened impl adds {span} to each model call, the provider's SDK included. That is at "
        f"most {share:.1%} of a turn if the model takes a second for each call."
        + f" The benchmark did not measure {missing} of the {facts['of']} impls."
        * bool(missing)
    )


def _where(facts: dict[str, Any], usual_wire: str) -> list[str]:
    wire, missing = facts.get("wire", usual_wire), facts.get("unmeasured")
    unmeasured = f"{missing} {'impl' if missing == 1 else 'impls'} not measured"
    return [f"{wire} wire"] * (wire != usual_wire) + [unmeasured] * bool(missing)


def _aside(remarks: Sequence[str]) -> str:
    return f" ({'; '.join(remarks)})" if remarks else ""


def _scenarios(facts: dict[str, Any]) -> str:
    return _listed([f"`{name}`" for name in facts["scenarios"]])


def _who(facts: dict[str, Any]) -> str:
    names, total = facts["who"], facts["of"]
    is_few = 0 < len(names) <= _MOST_NAMED and not len(names) == total > 2
    return f"stock {_listed(names)}" if is_few else _share(len(names), total, "stock")


def _share(count: int, total: int, profile: str) -> str:
    if not count:
        return f"no {profile} impl"
    if count == total:
        return f"the one {profile} impl" if total == 1 else f"every {profile} impl"
    return f"{count} of the {total} {profile} impls"


def _some(names: Sequence[str]) -> str:
    return _listed(names) if len(names) <= _MOST_NAMED else f"{len(names)} impls"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
