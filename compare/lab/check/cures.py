"""The fixes that may be cited for some scenarios: never those of an impl that still fails one."""

from collections.abc import Collection

from compare.lab.impls.expected import still_failed
from compare.lab.impls.folders import Impl, select_impls
from compare.lab.impls.pasting import WholeFix, whole_fixes
from compare.lab.impls.source import fixes
from compare.shared.errors import InputError


def cured_by(scenarios: Collection[str]) -> list[str]:
    """The bundled impls whose fix holds."""
    return [
        impl.name
        for impl in select_impls()
        if any(set(fix.names) & set(scenarios) for fix in fixes(impl.folder / "hardening.py"))
        and not still_failed(impl, scenarios)
    ]


def own_fixes(impl: Impl) -> list[WholeFix]:
    try:
        every = whole_fixes(impl)
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"{impl.name}: hardening.py cannot be read ({error}); correct it"
        ) from None
    if not every:
        raise InputError(f"{impl.name} marks no fix in a hardening.py; choose another impl")
    return every


def fixes_for(impl: Impl, scenarios: Collection[str], *, may_lack: bool) -> list[WholeFix]:
    every, failed = own_fixes(impl), still_failed(impl, scenarios)
    found = [fix for fix in every if set(fix.names) & set(scenarios) and not failed]
    if found or may_lack:
        return found
    if failed:
        others = ", ".join(cured_by(scenarios))
        remedy = f"see the fix of {others}" if others else "no impl has a fix that holds"
        raise InputError(f"{impl.name} fails {failed} even when hardened; {remedy}")
    known = ", ".join(sorted({name for fix in every for name in fix.names}))
    asked = next(iter(scenarios))
    raise InputError(f"{impl.name} has no fix for {asked}; choose one of {known}")
