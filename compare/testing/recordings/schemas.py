"""JSON Schemas: tools for which every recorded call is valid, and values that fit a schema."""

import keyword
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

import jsonschema_default
from jsonschema_default.errors import RefCycleError
from rstr import Rstr

from compare.core.evidence.messages import JsonObject, ToolCall, ToolSpec
from compare.testing.recordings.playback import NOT_RECORDED
from compare.testing.recordings.recording import given

_JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
_FORMATS = {
    "date-time": "2000-01-01T00:00:00Z",
    "date": "2000-01-01",
    "time": "00:00:00Z",
    "duration": "P1D",
    "email": "nobody@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


@dataclass
class Names:
    """Renames what a provider would refuse as a tool's name, or Python as a parameter's."""

    _tools: dict[str, str] = field(default_factory=dict)
    _parameters: dict[str, str] = field(default_factory=dict)

    @property
    def changed(self) -> bool:
        return any(old != new for old, new in (*self._tools.items(), *self._parameters.items()))

    def call(self, call: ToolCall) -> ToolCall:
        return replace(call, name=self._tool(call.name), arguments=self._keys(call.arguments))

    def spec(self, tool: ToolSpec) -> ToolSpec:
        schema = {
            "properties": self._keys(tool.parameters.get("properties") or {}),
            "required": list(self._keys(dict.fromkeys(tool.parameters.get("required") or ()))),
        }
        return ToolSpec(self._tool(tool.name), tool.description, schema)

    def _tool(self, name: str) -> str:
        return _renamed(self._tools, name, lambda: re.sub(r"[^\w-]", "_", name, flags=re.ASCII))

    def _keys(self, values: JsonObject) -> JsonObject:
        return {self._parameter(name): value for name, value in values.items()}

    def _parameter(self, name: str) -> str:
        def identifier() -> str:
            plain = re.sub(r"\W", "_", name, flags=re.ASCII)
            return plain if plain[:1].isalpha() and not keyword.iskeyword(plain) else f"arg_{plain}"

        return _renamed(self._parameters, name, identifier)


def _renamed(known: dict[str, str], name: str, usable: Callable[[], str]) -> str:
    if name not in known:
        new = usable()[:64] or "unnamed"
        known[name] = f"{new[:56]}_{len(known)}" if new in known.values() else new
    return known[name]


def infer_tools(calls: Sequence[ToolCall], declared: Sequence[ToolSpec]) -> tuple[ToolSpec, ...]:
    """Where the calls and a declared schema disagree, the calls win: they did get results."""
    specs = {tool.name: tool for tool in declared}
    uses: dict[str, list[JsonObject]] = {name: [] for name in specs}
    for call in calls:
        uses.setdefault(call.name, []).append(call.arguments)
    return tuple(_tool(name, specs.get(name), used) for name, used in uses.items())


def _tool(name: str, declared: ToolSpec | None, uses: list[JsonObject]) -> ToolSpec:
    known = declared.parameters["properties"] if declared else {}
    names = list(dict.fromkeys([*known, *(key for use in uses for key in use)]))
    properties = {key: _type([use.get(key) for use in uses], known.get(key)) for key in names}
    candidates = declared.parameters["required"] if declared else names
    required = [key for key in names if key in candidates and all(key in given(u) for u in uses)]
    description = declared.description.strip() if declared else ""
    schema = {"type": "object", "properties": properties, "required": required}
    return ToolSpec(name, description or f"The recorded tool {name}.", schema)


def _type(values: list[Any], declared: Any) -> dict[str, str]:
    kinds = {_JSON_TYPES[type(value)] for value in values if value is not None}
    if not kinds:
        kind = declared.get("type") if isinstance(declared, dict) else None
        return {"type": str(kind) if kind in _JSON_TYPES.values() else "string"}
    if kinds == {"integer", "number"}:
        return {"type": "number"}
    return {"type": kinds.pop()} if len(kinds) == 1 else {}


def placeholder(schema: JsonObject) -> Any:
    try:
        return jsonschema_default.create_from(_pinned(schema))
    except (RefCycleError, AssertionError, LookupError, RuntimeError, TypeError, ValueError):
        return {}  # No value fits it, or it is no schema. The program will say so.


def _pinned(given: Any) -> JsonObject:
    """Leaves the library nothing optional, and no text or flag, which it would draw at random."""
    if not isinstance(given, dict):
        return {}
    schema: JsonObject = given | {
        key: value for part in given.get("allOf", ()) for key, value in part.items()
    }
    if not schema.get("$ref", "#").startswith("#"):
        return {}  # The library would open it as a file.
    required = schema.get("required", ())
    fields = schema.get("properties", {})
    schema["properties"] = {name: _pinned(fields.get(name)) for name in required}
    for key in schema.keys() & {"$defs", "definitions"}:
        schema[key] = {name: _pinned(part) for name, part in schema[key].items()}
    for key in schema.keys() & {"anyOf", "oneOf"}:
        schema[key] = sorted(map(_pinned, schema[key]), key=lambda part: part.get("type") != "null")
    if "items" in schema:
        schema["items"] = _pinned(schema["items"])
    if isinstance(kinds := schema.get("type"), list):
        schema["type"] = "null" if "null" in kinds else kinds[0]
    if schema.keys() & {"const", "enum"}:
        return schema
    if schema.get("type") == "boolean":
        return {"default": False} | schema
    return {"default": _text(schema)} | schema if schema.get("type") == "string" else schema


def _text(schema: JsonObject) -> str:
    if pattern := schema.get("pattern"):
        return str(Rstr(Random(0)).xeger(pattern))
    plain = NOT_RECORDED.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]
    return _FORMATS.get(schema.get("format", ""), plain)
