"""In English, what a reader of the report meets most of the airline's Spanish."""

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
