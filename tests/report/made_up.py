"""Small results, written by hand."""

from compare.lab.report.sources import Entry, Sources

SAID, REPLIED = {"kind": "said"}, {"kind": "replied"}
KILL = {"kind": "incident", "what": "killed"}


def cell(impl, scenario, *breaches, profile="stock", **more):
    return {
        "impl": impl,
        "profile": profile,
        "wire": "anthropic",
        "pattern": "react",
        "scenario": scenario,
        "group": "crashes",
        "source": "reported",
        "verdict": "fail" if breaches else "pass",
        "reason": "",
        "code": breaches[0][0] if breaches else "",
        "findings": [{"code": code, "verdict": "fail", "turn": turn} for code, turn in breaches],
        "llm_calls": 0,
        "repeats": 0,
        "repeat_causes": {},
        "evidence": [SAID, REPLIED, SAID, KILL, REPLIED],
    } | more


def paying(impl, scenario, *codes, **more):
    """A cell of the group that its name begins with."""
    breaches = ((code, 2) for code in codes)
    return cell(impl, scenario, *breaches, group=scenario.partition("-")[0], **more)


def sources(*cells, idle=(), impls=(), **documents):
    names = [*dict.fromkeys(c["impl"] for c in cells), *idle]
    about = {"version": "1", "own_loop": False, "framework": "F"}
    own = {name: [c for c in cells if c["impl"] == name] for name in names}
    folders = {impl.name: impl for impl in impls}
    return Sources(
        [Entry(about | {"name": n}, "2026-03-03 (yours)", own[n], folders.get(n)) for n in names],
        {kind: {"results": rows} for kind, rows in documents.items()},
    )
