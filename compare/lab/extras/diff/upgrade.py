"""Moves impls to their newest releases and checks both: the work of `compare upgrade`."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compare.core import results
from compare.core.processes import leftovers
from compare.core.system import paths
from compare.core.system.terminal import progress
from compare.lab.check import running
from compare.lab.check.rows import CHECK, KEY
from compare.lab.extras.diff.changes import Diff, difference
from compare.lab.impls import locks
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Profile, columns_of
from compare.shared.errors import InputError


def upgrade(
    impls: Sequence[Impl], profiles: Sequence[Profile], scenarios: Sequence[str] | None
) -> Diff | None:
    """None if nothing is newer. No lock is replaced until both checks have run."""
    if any(impl.folder.is_relative_to(paths.PACKAGE.resolve()) for impl in impls):
        raise InputError("an installed impl cannot be changed; copy it with `compare new --from`")
    with tempfile.TemporaryDirectory(dir=leftovers.scratch()) as scratch:
        moved = {}
        for impl in impls:
            locks.refresh(impl)
            locks.write_locks(
                newest := locks.copy_locks(impl, Path(scratch, impl.name)), upgrade=True
            )
            if newest.pins() != impl.pins():
                moved[impl] = newest
            else:
                progress(f"{impl.name}: already on the newest releases")
        if not moved:
            return None
        before, after = (
            running.check(columns_of(side, profiles), scenarios, None, accept=False)
            for side in (moved.keys(), moved.values())
        )
        found = replace(difference(before, after), versions=[_moves(*m) for m in moved.items()])
        for impl, newest in moved.items():
            shutil.copytree(newest.locks, impl.locks, dirs_exist_ok=True)
    # These releases were on trial, and are now the locked ones.
    after["on_trial"] = []
    results.remember(CHECK, after, KEY)
    return found


def _moves(old: Impl, new: Impl) -> str:
    was, now = old.pins(), new.pins()
    moves = [
        f"{name} {was.get(name, 'absent')} -> {now.get(name, 'absent')}"
        for name in sorted(was | now)
        if was.get(name) != now.get(name)
    ]
    return f"{old.name}: {', '.join(moves)}"
