"""The two roles of the `team` pattern. Add a role's prompt to the shared system prompt."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    name: str
    title: str
    goal: str
    prompt: str
    tools: tuple[str, ...]


ANALYST = Role(
    name="policy_analyst",
    title="Policy analyst",
    goal="Establish the passenger's booking and whether its fare can be changed.",
    prompt=(
        "You are the team's policy analyst, and do steps 1 and 2 only. Pass the booking and its "
        "fare rule to the pricing agent in full. If the booking is missing or cannot be changed, "
        "say so to the passenger."
    ),
    tools=("consultar_reserva", "consultar_politica"),
)
PRICER = Role(
    name="pricing_agent",
    title="Pricing agent",
    goal="Quote the change, and charge it once the passenger has said yes.",
    prompt=(
        "You are the team's pricing agent, and do steps 3 to 6. The policy analyst gives you the "
        "booking and its fare rule. Your answer goes to the passenger."
    ),
    tools=("consultar_inventario", "calcular_precio", "procesar_pago"),
)
