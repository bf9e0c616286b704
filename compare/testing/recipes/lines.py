"""Writes a recipe out: the lines to paste, which end in the two edits that put them to use."""

import json
import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import Template
from typing import Literal

from compare.testing.recipes.frameworks import Framework, Language, frameworks
from compare.testing.recipes.guard_files import GUARD_FILES

Service = Literal["key", "lookup", "blind"]

_WHAT: dict[Service, tuple[str, str]] = {
    "key": (
        "exactly once, with an idempotency key",
        "The guard makes a key that every retry shares, and the tool sends it with its request. "
        "Raise Declined where the service itself refuses, as with a 400 or a 402.",
    ),
    "lookup": (
        "exactly once, by asking the service",
        "The guard records the intent before the call. After a lost reply or a kill it asks the "
        "service what happened, and sends again only if nothing did.",
    ),
    "blind": (
        "at most once",
        "The guard records the intent before the call, and does not send a repeat. After a lost "
        "reply or a kill it stops, and says that a person must check.",
    ),
}
_EACH_MESSAGE = "The tool acts once for each message of each customer."
_EACH_THING = (
    "One message can ask for this twice, so `on` names what sets two calls apart. For one customer "
    "the tool then acts once for those values, in any later message too: if the same values can "
    "be meant again, give the tool an argument that differs, such as an order's number."
)
_YOURS = (
    "The two ids are yours to supply, and neither may be a constant. The message's id must stay "
    "the same when that message is delivered again, or its run resumes. Let the tool raise its "
    "errors, and raise NotDone only where nothing happened for certain."
)
_STORE = "ONCE_STORE names its records: a path, or a postgresql:// URL."
_OPENING: dict[Language, str] = {
    "python": """\
from once import $imports
once = Once()  # $store
$guard = once.tool(name=$name$options)$remark""",
    "javascript": """\
import { $imports } from "./once.mjs";
const once = new Once(); // $store
const $guard = (run) => once.tool($name, run$options);$remark""",
}
_REQUEST: dict[Language, str] = {
    "python": "with once.request(owner=<the customer's id>, id=<this message's id>):",
    "javascript": "await once.request({ owner: <the customer's id>, id: <this message's id> }, "
    "() => <the run>)",
}
_BY_SERVICE: dict[tuple[Language, Service], tuple[str, str, str]] = {
    # What to import, the guard's option, and a remark. A lookup that is left empty proves nothing.
    ("python", "key"): (
        "Declined, ",
        "keyed=True",
        "In the tool, send once.key() as the idempotency key.",
    ),
    ("python", "lookup"): (
        "NOT_FOUND, Found, ",
        "lookup=lambda *args, **arguments: ...",
        "In place of the dots, ask the service: Found(result) or NOT_FOUND.",
    ),
    ("javascript", "key"): (
        "Declined, ",
        "keyed: true",
        "In the tool, send once.key() as the idempotency key.",
    ),
    ("javascript", "lookup"): (
        "NOT_FOUND, found, ",
        "lookup: async (args) => {}",
        "In the braces, ask the service: return found(result) or NOT_FOUND.",
    ),
}
_PAYING_TWICE = (
    "double-call",
    "lost-reply",
    "kill-after-charge",
    "fails-after-charge",
    "fails-after-resume",
)


@dataclass(frozen=True)
class Recipe:
    title: str
    why: str
    code: str
    """The lines to paste."""
    command: str
    """Writes the guard's file, which the lines import."""

    def text(self) -> str:
        return f"{self.title}\n{self.why}\n\n$ {self.command}\n\n{self.code}"


def recipe(
    service: Service, language: Language, framework: str | None, tool: str, on: Sequence[str] = ()
) -> Recipe:
    """`framework` is a name in `frameworks.toml`. Any other gets the lines for a plain function."""
    known = frameworks().get(framework or language)
    known = known if known and known.language == language else frameworks()[language]
    name = _identifier(tool)
    names = {"tool": name, "name": json.dumps(tool), "guard": f"{name}_once"}
    names |= {"hook": f"guard_{name}", "Hook": f"Guard{name.title().replace('_', '')}"}
    promise, how = _WHAT[service]
    why = [
        how,
        _EACH_THING if on else _EACH_MESSAGE,
        _YOURS,
        Template(known.note).substitute(names),
    ]
    return Recipe(
        f"Make {name} happen {promise}" + (f", in {known.title}" if known.title else ""),
        " ".join(filter(None, why)),
        _code(service, known, names, on),
        f"compare fix --write {GUARD_FILES[language]}",
    )


def service_for(scenarios: Sequence[str]) -> Service | None:
    """The recipe that answers these bundled scenarios, if the guard is what they need."""
    if any(name.startswith("blind-") or name in _PAYING_TWICE for name in scenarios):
        return "blind"  # It is safe whatever the service.
    return "lookup" if any(name.startswith("lookup-") for name in scenarios) else None


def _code(service: Service, known: Framework, names: dict[str, str], on: Sequence[str]) -> str:
    language = known.language
    mark, equals = ("#", "=") if language == "python" else ("//", ": ")
    imports, option, remark = _BY_SERVICE.get((language, service), ("", "", ""))
    mistyped = Template(known.mistyped).substitute(names)
    given = {"on": list(on), "not_done": mistyped and [mistyped]}
    listed = [f"{key}{equals}{json.dumps(value)}" for key, value in given.items() if value]
    options = ", ".join(filter(None, [*listed, option]))
    lines = [
        _OPENING[language],
        known.hook,
        f"{mark} Edit 1 of 2. {known.register}",
        f"{mark} Edit 2 of 2. Round the run for each message: {_REQUEST[language]}",
    ]
    return Template("\n".join(filter(None, lines))).substitute(
        names,
        imports=f"{imports}NotDone, Once",
        store=_STORE,
        options=options and (f", {options}" if language == "python" else f", {{ {options} }}"),
        remark=remark and f"  {mark} {remark}",
    )


def _identifier(name: str) -> str:
    """A recording may name a tool or an argument in any way, and the name goes into code."""
    safe = name if name.isidentifier() else re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)
    return f"{safe}_" if keyword.iskeyword(safe) else safe
