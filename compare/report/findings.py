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
    "unfinished": "let an unfinished payment call reach approval",
    "lost_in_kill": "lost the thread in a SIGKILL between turns",
    "no_receipt": "replied without the receipt",
    "refused_history": "went on to send a history that the provider refuses",
    "dead_thread": "could not answer the next message, after one that did not fit the window",
    "side_requests": "sent the provider requests beyond the model calls",
    "outside_host": "tried to reach an outside host",
}
_CAUSES = {
    "model": "the model asked again",
    "framework": "the framework ran it again",
    "restart": "a restart ran it again",
}
_MOST_NAMED = 4


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    claims: Sequence[Claim] = ()


def findings(sources: Sources) -> list[Finding]:
    return [
        Finding(question, " ".join(map(sentence, found)) or NOT_MEASURED, found)
        for question, answer in _QUESTIONS.items()
        for found in [list(answer(sources))]
    ]


def sentence(claim: Claim) -> str:
    facts = claim.facts
    match claim.code:
        case "repeated" if claim.cells:
            return (
                f"Without an idempotent payment, {_share(facts)} would have: each ran a payment "
                f"again after it had committed ({_where(facts)})."
            )
        case "repeated":
            return f"No committed payment ran again in the cells measured ({_where(facts)})."
        case "repeated_in":
            why = " or ".join(_CAUSES[cause] for cause in facts["causes"])
            hardened = f"{facts['hardened']} of {facts['hardened_of']} hardened"
            return (
                f"In {_scenarios(facts)} {why}: {len(facts['who'])} of {facts['of']} on stock, "
                f"{hardened if facts['hardened_of'] else 'hardened not measured'} "
                f"({facts['wire']} wire)."
            )
        case "wrong_charge":
            words = "A wrong charge got through: {impl} in `{scenario}` ({profile}, {wire} wire)."
            return words.format(**facts)
        case "no_wrong_charge":
            return (
                f"Our airline's payment is idempotent, and none of the {facts['count']:,} stock "
                f"and hardened cells holds a wrong charge (on {_listed(facts['wires'])})."
            )
        case "servers":
            most, least = _ends(facts["passes"], "{}")
            return (
                f"Of {facts['of']} reported limits and habits, {facts['profile']} impls cope with "
                f"{least if least == most else f'from {least} to {most}'} ({facts['wire']} wire)."
            )
        case "overhead":
            most, least = _ends(facts["ms"], "{} ms")
            share = max(facts["ms"].values()) / (1000 + max(facts["ms"].values()))
            missing = facts["of"] - len(facts["ms"])
            return (
                f"Hardened, a model call costs from {least} to {most}: at most {share:.1%} of a "
                "turn when the model takes a second." + f" {missing} not measured." * bool(missing)
            )
    return f"In {_scenarios(facts)}, {_share(facts)} {_DEEDS[claim.code]} ({_where(facts)})."


def _where(facts: dict[str, Any]) -> str:
    missing = f"; {facts['unmeasured']} not measured" * bool(facts["unmeasured"])
    return f"stock, {facts['wire']} wire{missing}"


def _scenarios(facts: dict[str, Any]) -> str:
    return _listed([f"`{name}`" for name in facts["scenarios"]])


def _share(facts: dict[str, Any]) -> str:
    names, total = facts["who"], facts["of"]
    if not names:
        return f"none of {total}"
    if len(names) == total > 2:
        return f"all {total}"
    return _listed(names) if len(names) <= _MOST_NAMED else f"{len(names)} of {total}"


def _ends(values: dict[str, float], form: str) -> list[str]:
    """The highest and the lowest value, each with the impls that have it."""
    told = []
    for end in (max(values.values()), min(values.values())):
        names = [name for name, value in values.items() if value == end]
        who = _listed(names) if len(names) <= _MOST_NAMED else f"{len(names)} impls"
        told.append(f"{form.format(figure(end))} ({who})")
    return told


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
