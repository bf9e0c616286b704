"""Reads a GraphQL request by what it asks for, however its text is laid out."""

from collections.abc import Mapping
from typing import Any

from compare.core.evidence.messages import JsonObject


def read_operation(body: Mapping[str, Any]) -> tuple[JsonObject, str, bool] | None:
    """Its arguments, its first field, and whether it only asks. None if it is no GraphQL."""
    import graphql  # Few services need it, and it is slow to load.

    try:
        document = graphql.parse(body["query"], no_location=True, max_tokens=100_000)
    except (graphql.GraphQLError, RecursionError):
        return None
    if not (operation := graphql.get_operation_ast(document, body.get("operationName") or None)):
        return None
    variables = given if isinstance(given := body.get("variables"), dict) else {}

    def arguments(node: graphql.FieldNode | graphql.DirectiveNode) -> JsonObject:
        values = {
            one.name.value: graphql.value_from_ast_untyped(one.value, variables)
            for one in node.arguments or ()
        }
        return _defined(values, graphql.Undefined)  # type: ignore[no-any-return]

    selections = operation.selection_set.selections
    fields = [one for one in selections if isinstance(one, graphql.FieldNode)]
    said: JsonObject = {} if len(fields) == len(selections) else dict(body)
    for field in fields:
        keys = [arguments(one) for one in field.directives or () if one.name.value == "idempotent"]
        own = ({"@idempotent": keys[0].get("key")} if keys else {}) | arguments(field)
        said[(field.alias or field.name).value] = own
    name = fields[0].name.value if fields else ""
    return said, name, operation.operation != graphql.OperationType.MUTATION


def _defined(value: Any, undefined: object) -> Any:
    """A variable that was not given is left out, as null is."""
    if isinstance(value, dict):
        return {name: _defined(item, undefined) for name, item in value.items()}
    if isinstance(value, list):
        return [_defined(item, undefined) for item in value]
    return None if value is undefined else value
