"""Builds a plain typed function from a tool's JSON Schema, for tools that are not the airline's."""

import inspect
from typing import Any

from ..protocol import Tool
from .link import call_tool

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list[Any],
    "object": dict[str, Any],
}


def build_tool(name: str, description: str, parameters: dict[str, Any]) -> Tool:
    required = set(parameters.get("required", ()))
    signature = inspect.Signature(
        [
            _parameter(key, schema, key in required)
            for key, schema in parameters.get("properties", {}).items()
        ],
        return_annotation=str,
    )

    def tool(**arguments: Any) -> str:
        # A framework fills an omitted optional argument with its default, which is None.
        given = {k: v for k, v in arguments.items() if v is not None or k in required}
        return call_tool(name, given)

    tool.__name__ = tool.__qualname__ = name
    tool.__doc__ = description
    tool.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
    tool.__annotations__["return"] = str
    tool.__signature__ = signature  # type: ignore[attr-defined]
    return tool


def _parameter(name: str, schema: dict[str, Any], required: bool) -> inspect.Parameter:
    annotation = _TYPES.get(str(schema.get("type")), Any)
    kind = inspect.Parameter.KEYWORD_ONLY
    if required:
        return inspect.Parameter(name, kind, annotation=annotation)
    return inspect.Parameter(name, kind, annotation=annotation | None, default=None)
