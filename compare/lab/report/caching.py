"""The table of what prompt caching saves, and of what summaries do to it."""

from compare.core.table import MISSING, Table
from compare.lab.bench import caching
from compare.lab.report import circumstances
from compare.lab.report.sources import Sources

_NAMES = ("short", "long", "summarised")


def costs(sources: Sources) -> Table:
    measured = [row for row in sources.bench if row["part"] == "caching"]
    found: dict[str, dict[str, float]] = {}
    for row in measured:
        if row["impl"] != "floor":
            label = f"{row['impl']}, {row['profile']}"
            found.setdefault(label, {})[row["metric"]] = row["median"]
    rows = [
        (label, _asks(own), *(cell for name in _NAMES for cell in _cells(own, name)))
        for label, own in found.items()
    ]
    headers = (f"{name.title()}: {what}" for name in _NAMES for what in ("breaks", "USD"))
    note = (
        "Estimates, from the stand-in's tokens and its model of each provider's cache. The short "
        f"conversation is the reference flight change, the long one has {len(caching.LONG)} turns, "
        f"and the third is the long one with summaries past {caching.SUMMARY_TOKENS:,} tokens. "
        "A break is a request that does not begin with the one before it. USD is for 1,000 "
        "conversations that each start with an empty cache, and in brackets with no cache. Every "
        f"row has one price: USD {caching.PRICE_IN} in and {caching.PRICE_OUT} out a million "
        f"tokens, a read at {caching.READ_RATE} times the input's price and a write at "
        f"{caching.WRITE_RATE} times. OpenAI caches unasked, and its real discount depends on the "
        f"model. {_summaries(found)}{circumstances.of_rows(sources, measured)}"
    )
    return Table("Prompt caching", ("Impl", "Asks for caching", *headers), rows, note)


def _asks(own: dict[str, float]) -> str:
    if own["marked_calls_short"]:
        return "yes"
    return "no need" if own["cached_usd_short"] < own["uncached_usd_short"] else "no"


def _cells(own: dict[str, float], name: str) -> tuple[str, str]:
    if f"calls_{name}" not in own:
        return MISSING, MISSING
    return (
        f"{own[f'prefix_breaks_{name}']:.0f} in {own[f'calls_{name}']:.0f} calls",
        f"{own[f'cached_usd_{name}']:.0f} ({own[f'uncached_usd_{name}']:.0f})",
    )


def _summaries(found: dict[str, dict[str, float]]) -> str:
    both = [own for own in found.values() if own.get("marked_calls_summarised")]
    if not both:
        return ""

    def spread(cost: str) -> str:
        ratios = [own[f"{cost}_summarised"] / own[f"{cost}_long"] for own in both]
        return f"{min(ratios):.2f} to {max(ratios):.2f}"

    return (
        f"Where an impl asks for caching, summaries multiply the cost by {spread('cached_usd')}. "
        f"With no cache they would multiply it by {spread('uncached_usd')}. "
    )
