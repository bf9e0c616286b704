"""The report's English: lists in words, and what a reader meets most of the airline's Spanish."""

from collections.abc import Sequence

from compare.shared.spec import REFERENCE_CASE

TOOLS = {
    "consultar_reserva": "look up the booking",
    "consultar_politica": "read the fare rule",
    "consultar_inventario": "list the flights",
    "calcular_precio": "price the change",
    "procesar_pago": "take the payment",
}
_ENGLISH = ("I want to move my flight SCL-BOG-001 from 15 to 17 June", "Yes, I confirm the change")
MESSAGES = dict(zip(REFERENCE_CASE, _ENGLISH, strict=True))


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
