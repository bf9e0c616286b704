"""Tables of what the impls cost: time, memory, tokens and money."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from compare.core.evidence.phrases import figure
from compare.core.results import Machine
from compare.core.table import Table
from compare.lab.bench.caching import PRICE_IN, PRICE_OUT
from compare.lab.bench.growth import CALLS_PER_TURN
from compare.lab.bench.rows import BENCH, BenchRow
from compare.lab.bench.table import LEGEND, are_tied, column, metrics_table
from compare.lab.report import circumstances
from compare.lab.report.sources import PROFILES, Sources

_SIZES = (10, 100, 1000)
GROUPS = {
    "cold": (
        "Cold start and memory",
        {
            "import_ms": "Import, ms",
            "first_reply_ms": "First reply, ms",
            "restart_ms": "Restart from a warm parent, ms",
            "rss_mb": "Memory at rest, MB",
            "rss_growth_mb": "Memory growth over 1,000 conversations, MB",
        },
    ),
    "history": (
        "Growth with history",
        {f"turn_ms_{n}_messages": f"Turn at {n:,} messages, ms" for n in _SIZES}
        | {f"state_kb_{n}_messages": f"Saved state at {n:,} messages, kB" for n in _SIZES},
    ),
    "tools": (
        "Growth with tools",
        {f"conversation_ms_{n}_tools": f"Conversation with {n} tools, ms" for n in (5, 50)}
        | {
            f"state_kb_{n}_tools": f"Saved state with {n} tools, kB per conversation"
            for n in (5, 50)
        },
    ),
    "throughput": (
        "Throughput of one process, by the number of passengers",
        {f"throughput_{n}": f"Turns a second, {n} at once" for n in (1, 10, 100)},
    ),
}


def provenance(sources: Sources) -> str:
    if not (saved := sources.document(BENCH)):
        return "No benchmark has been run."
    elsewhere = saved.get("measured_elsewhere", {})
    parts: dict[str, list[str]] = {}
    for part in dict.fromkeys(row["part"] for row in saved["results"]):
        parts.setdefault(_machine(elsewhere.get(part, saved["machine"])), []).append(part)
    where = _machine(saved["machine"])
    if elsewhere:
        where = "; ".join(f"{machine} ({', '.join(names)})" for machine, names in parts.items())
    day = saved["created"][:10]
    earlier: dict[str, list[str]] = {}
    for part, time in saved.get("measured_earlier", {}).items():
        if time[:10] != day:
            earlier.setdefault(time[:10], []).append(part)
    return (
        f"Measured {'up to' if elsewhere or earlier else 'on'} {day} ({sources.origin(BENCH)}): "
        f"{where}, seed {saved['seed']}{', quick run' * saved['quick']}. Stand-in model."
    ) + "".join(f" Kept from {then}: {', '.join(names)}." for then, names in earlier.items())


def _machine(machine: Machine) -> str:
    return (
        f"{machine['cpu']}, {machine['cores']} cores, {machine['system']}, "
        f"Python {machine['python']}"
    )


def warm(sources: Sources) -> Table:
    metrics = ("conversation_ms", "call_overhead_ms", "overhead_share")
    subjects = [s for s in _subjects(sources) if all(sources.metric(*s, m) for m in metrics)]
    talks, calls, texts = (
        column([sources.metric(*s, metric) for s in subjects])
        for metric in ("conversation_ms", "call_overhead_ms", "first_text_ms")
    )
    rows = []
    for at, subject in enumerate(subjects):
        talk, call, share = filter(None, (sources.metric(*subject, metric) for metric in metrics))
        rows.append(
            (
                *(_label(sources, *subject), talks[at], figure(talk["p95"])),
                *(calls[at], figure(call["p95"]), f"{call['ratio_to_floor']:.2f}"),
                *(f"{share['median']:.1f}%", texts[at], call["durability"]),
            )
        )
    headers = (
        *("Impl", "Conversation, ms", "Conversation p95, ms", "Overhead, ms per LLM call"),
        *("Overhead p95, ms", "Overhead, times the floor's", "Overhead's share with a 1 s model"),
        *("First streamed text, ms", "Saves"),
    )
    note = (
        f"{LEGEND} The overhead's ties hold for the two columns that are made from it. "
        "p95 is the time that 95% of samples stay under, and has no interval to rank by. "
        "First streamed text is the time from a greeting being sent until the impl shows the first "
        "piece of its streamed reply. "
        f"{_circumstances(sources, metrics)}"
    )
    return Table("Warm latency", headers, rows, note)


def group(sources: Sources, name: str) -> Table:
    title, metrics = GROUPS[name]
    labels = {subject: _label(sources, *subject) for subject in _subjects(sources)}
    table = metrics_table(sources.bench, labels, metrics)
    return replace(table, title=title, note=f"{table.note} {_circumstances(sources, metrics)}")


def requests(sources: Sources) -> Table:
    rows = []
    metrics = ("llm_calls", "side_requests", "input_tokens", "output_tokens", "request_bytes")
    for impl, profile in _subjects(sources):
        found = [row for m in metrics if (row := sources.metric(impl, profile, m))]
        if len(found) == len(metrics):
            cost = (found[2]["median"] * PRICE_IN + found[3]["median"] * PRICE_OUT) / 1e6
            label = _label(sources, impl, profile)
            rows.append((label, *map(_added, found), f"{cost * 1000:.2f}"))
    headers = ("Impl", "LLM calls", "Side requests", "Input tokens", "Output tokens", "Bytes sent")
    note = (
        "For one conversation, the reference flight change. In brackets, what is added over the "
        "floor. A side request asks for something other than a reply, such as a token count. "
        f"Tokens are the stand-in's estimate, priced at USD {PRICE_IN} in and {PRICE_OUT} out a "
        f"million tokens, uncached. They differ by wire. {_circumstances(sources, metrics)}"
    )
    return Table("Calls, tokens and cost", (*headers, "USD per 1,000 conversations"), rows, note)


def patterns(sources: Sources) -> Table:
    measured = [row for row in sources.bench if row["part"] == "patterns"]
    found = [
        (row["impl"], row["profile"], row["metric"].removeprefix("llm_calls_"))
        for row in measured
        if row["metric"].startswith("llm_calls_")
    ]
    columns = [
        column([sources.metric(impl, profile, f"{metric}_{name}") for impl, profile, name in found])
        for metric in ("llm_calls", "input_tokens", "output_tokens", "conversation_ms")
    ]
    rows = [(impl, name, *cells) for (impl, _, name), *cells in zip(found, *columns, strict=True)]
    headers = ("Impl", "Pattern", "LLM calls", "Input tokens", "Output tokens", "Conversation, ms")
    note = (
        "For one flight change, hardened. With a stand-in model this shows structure, not "
        f"quality. {LEGEND} {circumstances.of_rows(sources, measured)}"
    )
    return Table("Patterns", headers, rows, note)


def targets(sources: Sources) -> Table:
    def own(metric: str) -> float | None:
        return row["median"] if (row := sources.metric("floor", "stock", metric)) else None

    rates = [
        row["median"]
        for row in sources.bench
        if row["metric"] == "throughput_100" and row["impl"] != "floor"
    ]
    capacity, planted = own("standin_capacity"), own("planted_delay_ms")
    measured: list[tuple[str, float | None]] = [
        ("A delay planted in each call, as read, over its 5 ms", planted / 5 if planted else None),
        ("A copy of the floor over the floor, in overhead per LLM call", own("copy_ratio")),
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
            tie = " (a tie)" * are_tied(stock, hardened)
            what = f"Hardened over stock, in time per conversation: {entry.name}{tie}"
            measured.append((what, hardened["median"] / stock["median"]))
    rows = [(what, f"{value:.2f}") for what, value in measured if value is not None]
    used = [
        r for r in sources.bench if r["part"] == "instrument" or r["metric"] == "conversation_ms"
    ]
    note = circumstances.of_rows(sources, used)
    return Table("The instrument, and the price of hardening", ("Ratio", "Measured"), rows, note)


def _circumstances(sources: Sources, metrics: Collection[str]) -> str:
    rows = (row for row in sources.bench if row["metric"] in metrics)
    return circumstances.of_rows(sources, rows)


def _subjects(sources: Sources) -> Sequence[tuple[str, str]]:
    return [("floor", "stock"), *((entry.name, p) for entry in sources.entries for p in PROFILES)]


def _label(sources: Sources, impl: str, profile: str) -> str:
    """One that was timed on another wire than the floor says so."""
    own, usual = (
        next((row.get("wire") for row in sources.bench if row["impl"] == name), None)
        for name in (impl, "floor")
    )
    wire = f" ({own} wire)" if own and own != usual else ""
    return impl if impl == "floor" else f"{impl}, {profile}{wire}"


def _added(row: BenchRow) -> str:
    return figure(row["median"]) + (f" ({row['over_floor']:+,.0f})" if row["over_floor"] else "")
