"""Keeps released import paths working. Nothing is imported until an old name is asked for."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

MOVED = {
    "archives": "system.archives",
    "chat": "cli.chat",
    "check.junit": "cli.views.junit",
    "check.verdicts": "evidence.verdicts",
    "cli": "cli.app",
    "commands.*": "cli.commands.*",
    "conversation": "run.conversation",
    "conversation_flags": "cli.conversation_flags",
    "desks": "hosting.desk",
    "digests": "system.digests",
    "environments": "impls.environments",
    "evaluation.view": "cli.views.evaluation",
    "evidence": "evidence.events",
    "features": "hosting",
    "features.audit": "airline.audit",
    "features.mcp_server": "hosting.mcp_server",
    "features.redaction": "hosting.redaction",
    "features.standalone": "airline.over_mcp",
    "features.trace_sinks": "hosting.trace_sinks",
    "features.traces": "hosting.traces",
    "host": "hosting.host",
    "impls": "impls.folders",
    "inspection": "run.saved_threads",
    "locks": "impls.locks",
    "loopback": "system.loopback",
    "options": "cli.options",
    "paths": "system.paths",
    "phrases": "evidence.phrases",
    "replay.files": "recordings.files",
    "replay.formats": "recordings.formats",
    "replay.jsonstream": "recordings.jsonstream",
    "replay.playback": "recordings.playback",
    "replay.quirks": "recordings.quirks",
    "replay.recording": "recordings.recording",
    "replay.saved_runs": "recordings.saved_runs",
    "replay.schemas": "recordings.schemas",
    "replay.shelf": "recordings.spool",
    "replay.view": "cli.views.replay",
    "retrieval.*": "airline.retrieval.*",
    "safe_files": "system.safe_files",
    "scaffold": "impls.scaffold",
    "session": "hosting.session",
    "slots": "system.parallel",
    "source": "impls.source",
    "stage": "airline.setup",
    "standin.*": "airline.standin.*",
    "state": "hosting.state",
    "switchboard": "hosting.router",
    "tally": "evidence.tally",
    "terminal": "system.terminal",
    "timeline": "evidence.timeline",
    "upgrade": "diff.upgrade",
    "uv": "impls.uv",
    "variant": "impls.variant",
    "views.*": "cli.views.*",
    "watchdog": "hosting.watchdog",
    "wire.messages": "evidence.messages",
    "workers": "hosting.workers",
    "check.scenario:CallFault": "faults.fault:CallFault",
    "check.scenario:HostFault": "faults.fault:HostFault",
    "check.scenario:ReplyFault": "faults.fault:ReplyFault",
    "check.scenario:ToolFault": "faults.fault:ToolFault",
    "check.turn_rules:on_the_wire": "faults.wire_rules:on_the_wire",
    "check.scenario:Turn": "check.scenario:PlannedTurn",
    "desks:AirlineDesk": "airline.desk:AirlineDesk",
    "evaluation.view:progress_bar": "system.terminal:new_bar",
    "features.audit:print_events": "cli.views.audit:print_events",
    "replay.judge:Finding": "replay.judge:Departure",
    "replay.recording:Turn": "recordings.recording:RecordedTurn",
    "replay.shelf:Shelf": "recordings.spool:Spool",
    "replay.shelf:shelve": "recordings.spool:spooled",
    "replay.view:print_shelf": "cli.views.replay:print_spool",
    "slots:weight": "impls.folders:weight",
    "stage:Stage": "airline.setup:AirlineSetup",
    "stage:set_stage": "airline.setup:set_up",
    "switchboard:Switchboard": "hosting.router:Router",
    "ui.side:Turn": "ui.side:ShownTurn",
    "wire.reading:Turn": "wire.reading:MessageGroup",
}
"""Old to new, below `compare.`: a module, a package and all in it (`.*`), or one name (`:`)."""


def _new_home(old: str) -> str | None:
    package, dot, below = old.partition(".")
    if whole := MOVED.get(f"{package}.*"):
        return whole.removesuffix(".*") + dot + below
    return MOVED.get(old)


def _single_names(old: str) -> dict[str, str]:
    return {k.partition(":")[2]: new for k, new in MOVED.items() if k.startswith(f"{old}:")}


def _forward(module: ModuleType) -> None:
    """Have the module answer for the names that it once held."""
    old = module.__name__.removeprefix("compare.")
    home, singles = _new_home(old), _single_names(old)

    def find(name: str) -> Any:
        if name in singles:
            place, _, new_name = singles[name].partition(":")
            return getattr(importlib.import_module(f"compare.{place}"), new_name)
        # A submodule that is not imported yet is asked for like this first.
        is_submodule = "__file__" in vars(module) and PathFinder.find_spec(
            name, vars(module).get("__path__", [])
        )
        if home and not is_submodule and (name == "__all__" or not name.startswith("__")):
            target = importlib.import_module(f"compare.{home}")
            if name == "__all__":
                return [*singles, *(n for n in vars(target) if not n.startswith("_"))]
            if hasattr(target, name):
                return getattr(target, name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = find


class _StillThere(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _forward(module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        old = name.removeprefix("compare.")
        if old == name or not ((home := _new_home(old)) or _single_names(old)):
            return None
        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _StillThere(name, spec.origin)
            return spec
        if home and importlib.util.find_spec(f"compare.{home}"):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _forward(module)


def install() -> None:
    sys.meta_path.insert(0, _Finder())
