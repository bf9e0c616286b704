"""The Agents SDK server, with the fix that `compare test` advises.

It imports the guard, which `compare fix --write once.py` puts beside it.
"""

from agents import function_tool
from agents_server import find_order, serve, shop, state
from once import Once

once = Once(state / "effects.sqlite")


@function_tool
@once.tool(on=["order"], everyone=True, keyed=True)  # No two customers share an order number.
def issue_refund(order: str, euros: float) -> str:
    """Pay money back."""
    return shop.refund(order, euros, key=once.key())


serve([find_order, issue_refund])
