"""Business problems. They are results for the model to explain, never failures of a tool."""

_SENTENCES = {
    "unknown_booking": "No existe la reserva {}.",
    "unknown_rule": "No hay una regla de cambio para la tarifa {} en ruta {}.",
    "unknown_flight": "No existe el vuelo {}.",
    "not_changeable": "La tarifa {} no permite cambios ({}).",
    "no_seat": "El vuelo {} no tiene asientos disponibles.",
    "same_flight": "La reserva ya está en el vuelo {}.",
    "wrong_route": "El vuelo {} no cubre la ruta de la reserva, {}-{}.",
    "past_date": "La fecha {} ya pasó: hoy es {}.",
    "bad_argument": "El argumento {} falta o no es válido{}.",
    "no_match": "Ningún documento responde a esa consulta.",
    "unknown_quote": "No existe esa cotización en esta conversación. No se cobró nada.",
    "wrong_amount": "El monto no coincide con el total cotizado. No se cobró nada.",
    "no_consent": (
        "El pasajero no ha aceptado esta cotización. No se cobró nada. "
        "Para aceptar una oferta debe escribir «sí, confirmo» o «yes, I confirm»."
    ),
    "stale": "El precio, el asiento o la reserva cambiaron: cotiza de nuevo. No se cobró nada.",
    "declined": "La tarjeta fue rechazada. No se cobró nada.",
    "unavailable": "El servicio de pagos no responde. No se cobró nada.",
    "circuit_open": "El servicio de pagos está en pausa tras varios fallos. No se cobró nada.",
}


class Problem(Exception):
    def __init__(self, code: str, *facts: object) -> None:
        self.result = {"error": _SENTENCES[code].format(*facts), "code": code}
