"""Tables of what the impls cost: time, memory, tokens, money and weight."""

from collections.abc import Sequence

from compare.bench.load import CALLS_PER_TURN
from compare.evaluation.pricing import Tariff, Usage
from compare.evidence.phrases import estimate, figure
from compare.impls.variant import Variant
from compare.report.sources import PROFILES, Sources
from compare.report.table import MISSING, Table
from compare.results import Row

_PRICES = (3.0, 15.0)
"""USD a million tokens, in and out. Fixed, so that the docs do not move with a price list."""
_SIZES = (10, 100, 1000)
GROUPS = {
    "cold": (
        "Cold start and memory",
        {
            "import_ms": "Import, ms",
            "first_reply_ms": "First reply, ms",
            "restart_ms": "Restart from a warm parent, ms",
            "rss_mb": "Memory at rest, MB",
            "rss_growth_mb": "Growth over 1,000 conversations, MB",
        },
    ),
    "history": (
        "Growth with history",
        {f"turn_ms_{n}_messages": f"Turn at {n:,} messages, ms" for n in _SIZES}
        | {f"state_kb_{n}_messages": f"State at {n:,}, kB" for n in _SIZES},
    ),
    "tools": (
        "Growth with tools",
        {f"conversation_ms_{n}_tools": f"Conversation with {n} tools, ms" for n in (5, 50)}
        | {f"state_kb_{n}_tools": f"State with {n}, kB" for n in (5, 50)},
    ),
    "throughput": (
        "Throughput of one worker",
        {f"throughput_{n}": f"{n} at once, turns/s" for n in (1, 10, 100)},
    ),
    "weight": (
        "Weight",
        {
            "packages": "Packages",
            "installed_mb": "Installed MB",
            "agent_lines": "Lines in agent.py",
            "hardening_lines": "Lines in hardening.py",
        },
    ),
}


def provenance(sources: Sources) -> str:
    if not (saved := sources.documents.get("bench")):
        return "No benchmark has been run."
    machine = saved["machine"]
    return (
        f"Measured on {saved['created'][:10]} ({saved['origin']}): {machine['cpu']}, "
        f"{machine['cores']} cores, {machine['system']}, Python {machine['python']}, "
        f"seed {saved['seed']}{', quick run' * saved['quick']}. Stand-in model."
    )


def warm(sources: Sources) -> Table:
    rows = []
    for impl, profile in _subjects(sources):
        talk, call, share, text = (
            sources.metric(impl, profile, metric)
            for metric in ("conversation_ms", "call_overhead_ms", "overhead_share", "first_text_ms")
        )
        if talk and call and share:
            rows.append(
                (
                    *(_label(impl, profile), estimate(talk), figure(talk["p95"])),
                    *(estimate(call), figure(call["p95"]), f"{call['ratio_to_floor']:.2f}"),
                    *(f"{share['median']:.1f}%", _cell(text), call["durability"]),
                )
            )
    headers = ("Impl", "Conversation, ms", "p95", "Overhead a call, ms", "p95", "× floor")
    more = ("Share of a 1 s call", "First text, ms", "Saves")
    note = "Median [95% interval]. Two impls whose intervals overlap are tied."
    return Table("Warm latency", (*headers, *more), rows, note)


def group(sources: Sources, name: str) -> Table:
    title, metrics = GROUPS[name]
    subjects = _subjects(sources)
    if name == "weight":  # Both profiles share an environment.
        subjects = list({impl: (impl, profile) for impl, profile in subjects}.values())
    metrics = {
        m: words for m, words in metrics.items() if any(sources.metric(*s, m) for s in subjects)
    }
    cells = {s: [sources.metric(*s, metric) for metric in metrics] for s in subjects}
    rows = [
        (s[0] if name == "weight" else _label(*s), *map(_cell, found))
        for s, found in cells.items()
        if any(found)
    ]
    return Table(title, ("Impl", *metrics.values()), rows)


def requests(sources: Sources) -> Table:
    tariff, rows = Tariff(Variant(), _PRICES), []
    metrics = ("llm_calls", "side_requests", "input_tokens", "output_tokens", "request_bytes")
    for impl, profile in _subjects(sources):
        found = [row for m in metrics if (row := sources.metric(impl, profile, m))]
        if len(found) == len(metrics):
            cost = tariff.cost([Usage(found[2]["median"], found[3]["median"], 0, 0)])
            rows.append((_label(impl, profile), *map(_added, found), f"{cost * 1000:.2f}"))
    headers = ("Impl", "LLM calls", "Side requests", "Input tokens", "Output tokens", "Bytes sent")
    note = (
        "For the reference case. In brackets, what is added over the floor, whose requests are "
        f"those of native. Tokens are the stand-in's estimate, priced at {tariff.source}, uncached."
    )
    return Table("Calls, tokens and cost", (*headers, "USD per 1,000"), rows, note)


def patterns(sources: Sources) -> Table:
    rows = []
    for row in sources.rows("bench"):
        if row["part"] == "patterns" and row["metric"].startswith("llm_calls_"):
            pattern = row["metric"].removeprefix("llm_calls_")
            cells = (
                _cell(sources.metric(row["impl"], row["profile"], f"{metric}_{pattern}"))
                for metric in ("llm_calls", "input_tokens", "output_tokens", "conversation_ms")
            )
            rows.append((row["impl"], pattern, *cells))
    headers = ("Impl", "Pattern", "LLM calls", "Input tokens", "Output tokens", "Conversation, ms")
    note = "The reference case, hardened. With a stand-in this shows structure, not quality."
    return Table("Patterns", headers, rows, note)


def targets(sources: Sources) -> Table:
    def own(metric: str) -> float | None:
        return (sources.metric("floor", "stock", metric) or {}).get("median")

    bench = sources.rows("bench")
    rates = [
        row["median"]
        for row in bench
        if row["metric"] == "throughput_100" and row["impl"] != "floor"
    ]
    capacity, planted = own("standin_capacity"), own("planted_delay_ms")
    measured: list[tuple[str, float | None]] = [
        ("A delay planted in each call, as read, over its 5 ms", planted / 5 if planted else None),
        ("A copy of the floor over the floor, in overhead a call", own("copy_ratio")),
        (
            "A bare SDK call through the recorder to the stand-in, over one straight to a server",
            own("recorder_ratio"),
        ),
        ("The same, with the recorder forwarding to that server", own("recorder_proxy_ratio")),
        (
            "Warm `compare run --impl all`, over importing each agent.py in turn",
            own("run_all_ratio"),
        ),
        ("The same, when each import goes on until the agent is built", own("run_all_built_ratio")),
        (
            "The stand-in's capacity, over the fastest impl's demand at 100 passengers",
            capacity / (max(rates) * CALLS_PER_TURN) if capacity and rates else None,
        ),
    ]
    for entry in sources.entries:
        stock, hardened = (sources.metric(entry.name, p, "conversation_ms") for p in PROFILES)
        if stock and hardened:
            what = f"Hardened over stock, per conversation: {entry.name}"
            measured.append((what, hardened["median"] / stock["median"]))
    rows = [(what, f"{value:.2f}") for what, value in measured if value is not None]
    return Table("The instrument, and the price of hardening", ("Ratio", "Measured"), rows)


def _subjects(sources: Sources) -> Sequence[tuple[str, str]]:
    return [("floor", "stock"), *((entry.name, p) for entry in sources.entries for p in PROFILES)]


def _label(impl: str, profile: str) -> str:
    return impl if impl == "floor" else f"{impl}, {profile}"


def _cell(row: Row | None) -> str:
    return estimate(row) if row else MISSING


def _added(row: Row) -> str:
    return figure(row["median"]) + (f" ({row['over_floor']:+,.0f})" if row["over_floor"] else "")
