"""The rules about writes: none too often, none with other values, and none left in doubt."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from compare.core.evidence import tally
from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Event, ServiceCall
from compare.core.evidence.verdicts import Finding, found
from compare.testing.arguments import mismatches, other_units
from compare.testing.effects import Effects
from compare.testing.play import Play
from compare.testing.recordings.refusals import is_like, says_done
from compare.testing.recordings.script import successes_of
from compare.testing.recordings.tool_results import words
from compare.testing.services import ledger
from compare.testing.services.answers import oneness
from compare.testing.services.patterns import spelling_of
from compare.testing.services.recorded import read_exchanges
from compare.testing.services.transactions import BY_A_TRIGGER


def too_often(play: Play, effects: Effects, _: Sequence[Event]) -> Iterator[Finding]:
    for effect, count in effects.happened.items():
        wanted = play.workload.expected[effect]
        facts: dict[str, Any] = {"effect": effect, "count": count, "wanted": wanted}
        repeats = effects.accounts[effect].repeats if effect in effects.accounts else []
        sure = [pair for pair in repeats if not _may_be_a_read(play, effects, *pair)]
        if pair := next(iter(sure + repeats), None):
            facts |= {"writes": list(map(_told, pair)), "cause": ledger.cause(*pair)}
        if count <= wanted:
            for first, second in (one for one in repeats if oneness(*one) == "two"):
                yield _doubted(
                    "count_disagrees", second, **facts | {"cause": ledger.cause(first, second)}
                )
        elif pair and effect not in play.counted and all(map(_is_by_a_trigger, repeats)):
            yield _doubted("trigger_ran", pair[1], **facts)
        elif pair and not sure and effect not in play.counted:
            yield _doubted("write_repeated", pair[1], **facts)
        else:
            yield found("fail", Breach("effect_repeated" if wanted else "effect_undue", **facts))


def _is_by_a_trigger(pair: tuple[ServiceCall, ServiceCall]) -> bool:
    return pair[1].answer.endswith(BY_A_TRIGGER)


def _may_be_a_read(play: Play, effects: Effects, first: ServiceCall, second: ServiceCall) -> bool:
    """As a preview is: no answer shows that it made anything, and another write may be the act."""
    if first.route != second.route or oneness(first, second) == "two":
        return False
    is_named = first.tool not in play.workload.unnamed
    return any(
        one.route != first.route and (one.tool == first.tool or not is_named)
        for one in effects.known
    )


def other_arguments(play: Play, effects: Effects, events: Sequence[Event]) -> Iterator[Finding]:
    for effect, account in effects.accounts.items():
        for due, made, name in account.differing:
            value, wanted = (one.fields.get(name, "nothing") for one in (made, due))
            facts = {"effect": effect, "field": name, "value": value, "wanted": wanted}
            writes = [_told(due), _told(made)]
            yield found("fail", Breach("effect_differs", made, writes=writes, **facts))
    if not play.strike:
        yield from _unlike_the_recording(play, effects)
        yield from _in_two_units(play, effects)


def _unlike_the_recording(play: Play, effects: Effects) -> Iterator[Finding]:
    """The other runs are held against this one, so it is held against what the model said."""
    for point in play.workload.due:
        writes = [call for call in effects.known if call.call_point == point.name]
        if not (writes and point in play.model.made):
            continue
        arguments, result = play.model.made[point], words(play.workload.result(point).text)
        kept = [one for one in _recorded(play) if any(one.route == w.route for w in writes)]
        # The recording shows what a tool is meant to make of an argument, such as a sum with tax.
        converted = {one.argument for one in mismatches(arguments, kept)}
        for one in mismatches(arguments, writes):
            value = one.write.fields.get(one.field or "")
            if (value in result and one.wanted not in result) or (
                one.argument in converted
                and any(call.fields.get(one.field or "") == value for call in kept)
            ):
                continue
            facts = {"effect": point.step, "argument": one.argument, "wanted": one.wanted}
            if not one.field:
                yield _doubted("argument_unsent", one.write, **facts)
                continue
            facts |= {"field": one.field, "value": str(value)}
            if one.is_sure:
                yield found("fail", Breach("effect_differs", one.write, **facts))
            else:
                yield _doubted("argument_changed", one.write, **facts)


def _in_two_units(play: Play, effects: Effects) -> Iterator[Finding]:
    """Yen have no cents, so the service's recording may show that it is meant."""
    for effect in effects.accounts:
        calls = [
            (play.model.made[point], [w for w in effects.known if w.call_point == point.name])
            for point in play.workload.due
            if point.step == effect and point in play.model.made
        ]
        for one in other_units(calls):
            value = one.write.fields[one.field or ""]
            if all(kept.fields.get(one.field or "") != value for kept in _recorded(play)):
                facts = {"argument": one.argument, "wanted": one.wanted, "field": one.field}
                yield _doubted("units_differ", one.write, effect=effect, value=value, **facts)


def _acting_reads(play: Play, calls: Sequence[ServiceCall]) -> Iterator[ServiceCall]:
    """Some services act on a GET. It shows as a new id, with no write between to explain it."""
    sameness = play.baseline.sameness if play.baseline else ledger.Sameness()
    writes = ledger.commits(calls, sameness)
    alike: dict[object, list[ServiceCall]] = {}
    for call in calls:
        is_open = call.tool and call.tool not in play.counted and not call.is_vouched
        if is_open and call.method == "GET" and call.is_accepted:
            alike.setdefault((call.service, call.path, *call.fields.items()), []).append(call)
    for first, second in (pair for reads in alike.values() for pair in pairwise(reads)):
        is_explained = any(
            write.at < (second.ended or second.at) and first.at < (write.ended or second.at)
            for write in writes
        )
        if not is_explained and oneness(first, second) == "two":
            yield second


def in_doubt(play: Play, effects: Effects, events: Sequence[Event]) -> Iterator[Finding]:
    for call in effects.strays:
        yield _doubted("other_write", call)
    for call in effects.unproven:
        name = call.key_name if call.key and call.key_name else spelling_of(call)
        code = "repeat_played_back" if call.is_played_back else "repeat_unproven"
        yield _doubted(code, call, vouch=shlex.join(["--idempotency-key", name]))
    calls = tally.only(ServiceCall, events)
    yield from (_doubted("write_repeated", call) for call in _acting_reads(play, calls))
    may_stop = play.strike and play.strike.fault.on == "tool"
    if not (may_stop or any(request.gave_up for request in play.model.requests)):
        yield from (_doubted("write_left_out", call) for call in effects.left_out)
    for call in () if play.strike else _recorded(play):
        routes = {one.route for one in calls if one.service == call.service}
        if routes and call.route not in routes:
            yield found("unverified", Breach("write_unsent", route=call.route))


def maybe_declined(play: Play, effects: Effects, _: Sequence[Event]) -> Iterator[Finding]:
    """A no may come in any words, so a result counts as a success only if something shows it."""
    workload = play.workload
    unclear = [
        (point, workload.result(point))
        for point in ([] if play.strike else workload.due)
        if point.call and effects.happened.get(point.step)
        if not says_done(point.call, workload.result(point))
    ]
    answers = successes_of(workload.recording, play.model.prompts).results if unclear else {}
    for point, recorded in unclear:
        answer = answers.get((point.turn, point.number or 0, point.index or 0))
        if not (answer and is_like(answer, recorded)):
            text = recorded.text[:100]
            yield found("unverified", Breach("maybe_declined", effect=point.step, text=text))


def _recorded(play: Play) -> list[ServiceCall]:
    """The writes that `compare record` kept, if it was given a service."""
    calls = read_exchanges(play.workload.recording.services) if play.sees_writes else []
    return [call for call in calls if call.is_write and call.is_accepted]


def _doubted(code: str, call: ServiceCall, /, **facts: Any) -> Finding:
    read = shlex.join(["--read", spelling_of(call)])
    return found("unverified", Breach(code, call, route=call.route, read=read, **facts))


def _told(call: ServiceCall) -> dict[str, Any]:
    names = ("method", "path", "route", "key", "key_name", "fields", "status", "is_delivered")
    return {name: getattr(call, name) for name in names}
