"""A clone is for the comparison too, so `pip install -e .` brings the extra `full` with it."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EditableHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            build_data["dependencies"] += self.metadata.core.optional_dependencies["full"]
