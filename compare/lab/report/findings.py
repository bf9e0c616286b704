"""The questions that readers come with, answered in sentences made from the claims."""

from collections.abc import Sequence
from dataclasses import dataclass

from compare.core.evidence.messages import JsonObject
from compare.core.evidence.phrases import figure, listed
from compare.lab.report import claims
from compare.lab.report.claims import OCCASIONS, Claim
from compare.lab.report.sources import Sources

NOT_MEASURED = "Not measured."
_QUESTIONS = {
    "Which one charges twice?": claims.payments,
    "Which one loses the thread?": claims.threads,
    "Does a framework do better on its maker's own wire?": claims.homes,
    "Does a pause hold, and a cancel?": claims.pauses,
    "Which one makes hidden calls?": claims.hidden_calls,
    "Which one copes with other servers?": claims.servers,
    "What does a framework cost in time?": claims.overhead,
}
_DEEDS = {
    "unapproved": "ran a payment that was not approved",
    "unfinished": "asked for approval of a payment call that the model had not finished",
    "lost_in_kill": "lost the conversation when the process was killed between turns",
    "no_receipt": "replied without the receipt after a crash",
    "unsaved": "ran a finished payment again after a kill, because its result was not yet saved",
    "refused_history": "followed a cancelled turn with a history that the provider refuses",
    "dead_thread": "could not finish the change after a message that was too long for the model",
    "neighbour_again": "ran a call again because it stood beside one that waited for approval",
    "changed_call": "ran a payment whose amount had changed after the yes",
    "after_cancel": "started a payment after its turn was cancelled",
    "lost_commit": "ran a payment again that had committed after its turn was cancelled",
    "side_requests": "sent extra requests to the provider, besides the model calls",
    "outside_host": "tried to reach an outside host",
}
_MOST_NAMED = 4


@dataclass(frozen=True)
class AnsweredQuestion:
    question: str
    answer: str
    claims: Sequence[Claim] = ()


def findings(sources: Sources) -> list[AnsweredQuestion]:
    """Their sentences name a wire only where it is not the one that `scope` names."""
    wire = sources.scoring_wire
    return [
        AnsweredQuestion(
            question, " ".join(sentence(c, wire) for c in found) or NOT_MEASURED, found
        )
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
        case "charged_twice":
            return _charged_twice(facts, where)
        case "call_limits":
            return _call_limits(facts)
        case "hardened_charges":
            return _hardened_charges(facts)
        case "repeated" if claim.cells:
            return (
                f"With a payment service that is not idempotent, {_who(facts)} would have charged "
                f"twice: a payment that had gone through ran again{_aside(where)}"
                f"{_elsewhere(facts)}."
            )
        case "repeated":
            return f"No stock impl ran a payment again after it had gone through{_aside(where)}."
        case "wrong_charge":
            words = "A wrong charge got through: {impl} in `{scenario}` ({profile}, {wire} wire)."
            return words.format(**facts)
        case "no_wrong_charge":
            return (
                f"Where the payment service is idempotent, none of the {facts['count']:,} runs, on "
                "any wire, ended in a wrong charge."
            )
        case "at_home":
            return _at_home(facts)
        case "servers":
            return _servers(facts, where)
        case "overhead":
            return _overhead(facts)
    return _deed(facts, _DEEDS[claim.code], where)


def _deed(facts: JsonObject, deed: str, where: list[str]) -> str:
    who, aside = _who(facts), _aside([_coded(facts["scenarios"]), *where])
    told = f"{who[0].upper()}{who[1:]} {deed}{aside}{_elsewhere(facts)}."
    return " ".join([told, *facts.get("documented", ())])


def _elsewhere(facts: JsonObject) -> str:
    """How other wires differ, to end the sentence with."""
    wires: dict[str, list[str]] = {}
    for wire, there in facts["elsewhere"].items():
        if not there["who"]:
            words = "none did"
        elif there["who"] == there["also"]:
            words = f"it was {_some(there['who'])}{' instead' * bool(there['not'])}"
        else:
            changes = (("also", "did too"), ("not", "did not"))
            words = listed([f"{_some(there[key])} {did}" for key, did in changes if there[key]])
        wires.setdefault(words, []).append(wire)
    return "".join(f"; on {listed(names)}, {words}" for words, names in wires.items())


def _charged_twice(facts: JsonObject, where: list[str]) -> str:
    occasions = listed([f"when {OCCASIONS[name]}" for name in facts["scenarios"]])
    told = _deed(facts, f"charged twice {occasions}", where)
    if next(iter(OCCASIONS)) in facts["scenarios"]:
        told = f"With a payment service that charges every request, {told[0].lower()}{told[1:]}"
    if not (broke := facts["broke"]):
        return told
    return f"{told} On {facts['wire']}, {_some(broke)} did not, but failed in another way."


def _call_limits(facts: JsonObject) -> str:
    told = "; ".join(
        f"{listed(group['who'])} charged twice in {group['doubled']} of {group['runs']} runs"
        + f", and failed otherwise in {group['broke']}" * bool(group["broke"])
        for group in facts["groups"]
    )
    return f"With the framework's own limit of one call on the payment, {told}."


def _hardened_charges(facts: JsonObject) -> str:
    wires = facts["wires"]
    named = listed(wires) if wires[1:] else f"the {wires[0]} wire"
    runs = f"{facts['runs']:,} runs with such a service, on {named}"
    told = (
        f"Hardened {_some(facts['who'])} charged twice in {facts['doubled']:,} of {runs}."
        if facts["who"]
        else f"No hardened impl charged twice in {runs}."
    )
    (paid, asked), (passed, blind) = facts["lookup"], facts["blind"]
    if asked:
        told += (
            f" Where the service can be asked what was paid, {paid:,} of {asked:,} ended in one "
            "charge and its receipt"
        )
    if blind:
        told += (
            f"{'; where it' if asked else ' Where the service'} cannot{' be asked' * (not asked)}, "
            f"{passed:,} of {blind:,} passed, {facts['stopped']:,} of them by stopping and saying "
            "that a person must check"
        )
    return f"{told}."


def _at_home(facts: JsonObject) -> str:
    home, passes = facts["wire"], facts["passes"]
    others = listed([f"{count} on {wire}" for wire, count in passes.items() if wire != home])
    better, worse = (_coded(facts[key]) for key in ("better", "worse"))
    gain = f"passes {better} there but not on every other wire" if better else "gains nothing there"
    loss = (
        f"fails {worse} there but not on every other"
        if worse
        else "fails nothing that passes elsewhere"
    )
    return (
        f"On {home}, {facts['profile']} {facts['impl']} passes {passes[home]} of the {facts['of']} "
        f"scenarios that it ran on every wire, against {others}. It {gain}, and {loss}."
    )


def _servers(facts: JsonObject, where: list[str]) -> str:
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


def _overhead(facts: JsonObject) -> str:
    times, missing = facts["ms"], facts["of"] - len(facts["ms"])
    fastest, slowest = min(times, key=times.get), max(times, key=times.get)

    def told(name: str) -> str:
        tied = facts["tied"][name]
        return f"{figure(times[name])} ms ({name}{f', tied with {_some(tied)}' if tied else ''})"

    span = told(fastest) if len(times) == 1 else f"between {told(fastest)} and {told(slowest)}"
    share = times[slowest] / (1000 + times[slowest])
    sentences = (
        f"A hardened impl added {span} to each model call, the provider's SDK included: at most "
        f"{share:.1%} of a turn if the model takes a second for each call.",
        facts["measured"],
        missing and f"The benchmark did not measure {missing} of the {facts['of']} impls.",
    )
    return " ".join(filter(None, sentences))


def _where(facts: JsonObject, usual_wire: str) -> list[str]:
    wire, missing = facts.get("wire", usual_wire), facts.get("unmeasured")
    unmeasured = f"{missing} {'impl' if missing == 1 else 'impls'} not measured"
    is_named = wire != usual_wire or bool(facts.get("elsewhere"))
    return [f"{wire} wire"] * is_named + [unmeasured] * bool(missing)


def _aside(remarks: Sequence[str]) -> str:
    return f" ({'; '.join(remarks)})" if remarks else ""


def _coded(scenarios: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in scenarios])


def _who(facts: JsonObject) -> str:
    names, total = facts["who"], facts["of"]
    is_few = 0 < len(names) <= _MOST_NAMED and not len(names) == total > 2
    return f"stock {listed(names)}" if is_few else _share(len(names), total)


def _share(count: int, total: int) -> str:
    if not count:
        return "no stock impl"
    if count == total:
        return "the one stock impl" if total == 1 else "every stock impl"
    return f"{count} of the {total} stock impls"


def _some(names: Sequence[str]) -> str:
    return listed(names) if len(names) <= _MOST_NAMED else f"{len(names)} impls"
