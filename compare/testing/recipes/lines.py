"""Writes a recipe out. A recipe that is pasted and not completed stops, and never pays twice."""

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
        "The guard makes the key from what is acted on, so every retry carries the same one. "
        "Send it with the request.",
    ),
    "lookup": (
        "exactly once, by asking the service",
        "The guard records the intent before the call. After a lost reply or a kill it asks the "
        "service what happened, and sends again only if nothing did.",
    ),
    "blind": (
        "at most once",
        "The guard records the intent before the call, and gives a repeat the first result. After "
        "a lost reply or a kill it stops, and says that a person must check.",
    ),
}
_HOW_NOT_WHAT = re.compile(
    r"(^|_)(amount|total|price|sum|cents|euros?|dollars?|usd|eur|gbp|currency|quantity|qty|reason"
    r"|notes?|memo|comment|description|message|text|body|key|token|nonce|time|timestamp)($|_)"
)
"""Arguments that a model may word anew when it repeats a call."""
_PAYING_TWICE = (
    "double-call",
    "lost-reply",
    "kill-after-charge",
    "fails-after-charge",
    "fails-after-resume",
)
_ON = "`on` says what is acted on. Two purchases that are both meant must differ in it."
_REFUSAL = "only if nothing happened for certain"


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
    service: Service, language: Language, framework: str | None, tool: str, arguments: Sequence[str]
) -> Recipe:
    """`framework` is a name in `frameworks.toml`. Any other gets the lines for a plain function."""
    known = frameworks().get(framework or "")
    known = known if known and known.language == language else None
    write = _python if language == "python" else _javascript
    promise, why = _WHAT[service]
    where = f", in {known.title}" if known else ""
    return Recipe(
        f"Make {_identifier(tool)} happen {promise}{where}",
        why,
        write(service, known, tool, arguments),
        f"compare fix --write {GUARD_FILES[language]}",
    )


def service_for(scenarios: Sequence[str]) -> Service | None:
    """The recipe that answers these bundled scenarios, if the guard is what they need."""
    if any(name.startswith("blind-") or name in _PAYING_TWICE for name in scenarios):
        return "blind"  # It is safe whatever the service.
    return "lookup" if any(name.startswith("lookup-") for name in scenarios) else None


def _python(service: Service, known: Framework | None, tool: str, arguments: Sequence[str]) -> str:
    name, names = _identifier(tool), [_identifier(argument) for argument in arguments]
    option = {"key": ", keyed=True", "lookup": f", lookup=find_{name}", "blind": ""}[service]
    lookup = [
        "",
        f"def find_{name}(*args, **kwargs):  # It gets the tool's arguments.",
        '    raise NotImplementedError("ask the service; return what it did, or None")',
        "",
        "",
    ]
    key = ['# In its request, send headers={"Idempotency-Key": once.key()}.']
    lines = [
        f"# Paste this below the def of {name}, and take the framework's decorator off that def."
        if known
        else f"# Paste this below the def of {name}.",
        *([known.imports] if known else []),
        "from once import NotDone, Once",
        "",
        "once = Once()  # For replicas: Once(lambda: psycopg.connect(URL))",
        "",
        *(lookup if service == "lookup" else []),
        f"# {_ON}",
        f'# Let the tool raise on an error, and raise NotDone("why") {_REFUSAL}.',
        *(key if service == "key" else []),
        f"{name} = once.tool(on={json.dumps(_acted_on(names))}{option})({name})",
        *([Template(known.register).substitute(tool=name)] if known else []),
    ]
    return "\n".join(lines)


def _javascript(
    service: Service, known: Framework | None, tool: str, arguments: Sequence[str]
) -> str:
    name = _identifier(tool)
    option = {"key": ", keyed: true", "lookup": f", lookup: find_{name}", "blind": ""}[service]
    lookup = [
        f"async function find_{name}(args) {{",
        '  throw new Error("ask the service; return what it did, or null");',
        "}",
        "",
    ]
    key = ['// In its request, send headers: { "Idempotency-Key": once.key() }.']
    plain = (
        "// Await this wherever the model's call is run, in place of your own function.\n"
        "const ${tool}_once = once.tool($name, $tool, $options);"
    )
    options = f"{{ on: {json.dumps(_acted_on(arguments))}{option} }}"
    register = Template(known.register if known else plain)
    lines = [
        'import { NotDone, Once } from "./once.mjs";',
        "",
        "const once = new Once();",
        "",
        *(lookup if service == "lookup" else []),
        f"// {_ON}",
        f'// Let the tool throw on an error, and throw new NotDone("why") {_REFUSAL}.',
        *(key if service == "key" else []),
        register.substitute(tool=name, name=json.dumps(tool), options=options),
    ]
    return "\n".join(lines)


def _acted_on(arguments: Sequence[str]) -> list[str]:
    def words(name: str) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()

    named = [a for a in arguments if words(a).endswith("_id") or not _HOW_NOT_WHAT.search(words(a))]
    return named or list(arguments)


def _identifier(name: str) -> str:
    """A recording may name a tool or an argument in any way, and the name goes into code."""
    safe = name if name.isidentifier() else re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)
    return f"{safe}_" if keyword.iskeyword(safe) else safe
