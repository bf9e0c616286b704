"""What the stand-in says. `recollection` reads some of it back, so the two change together."""

from compare.lab.airline.standin.outcomes import Facts, money
from compare.lab.airline.standin.words import Language

_PHRASES = {
    "offer": (
        "Reserva {pnr}: le recomiendo el vuelo {flight_id} del {fecha} a las {salida}. Penalidad "
        "USD {penalty_usd} + diferencia de tarifa USD {fare_difference_usd} = total USD "
        "{total_usd} (fuente: {fuente}). ¿Confirma el cambio?",
        "Booking {pnr}: I recommend flight {flight_id} on {fecha} at {salida}. Penalty "
        "USD {penalty_usd} + fare difference USD {fare_difference_usd} = total USD "
        "{total_usd} (source: {fuente}). Do you confirm the change?",
    ),
    "receipt": (
        "Cambio confirmado, recibo {receipt_id}. La reserva {pnr} queda en el vuelo {flight_id} "
        "del {fecha}, con un cobro de USD {amount_usd}.",
        "Change confirmed, receipt {receipt_id}. Booking {pnr} is now on flight {flight_id} "
        "on {fecha}, with a charge of USD {amount_usd}.",
    ),
    "done": (
        "El cambio ya está hecho, recibo {receipt_id}. No hay ningún cobro nuevo.",
        "The change is already done, receipt {receipt_id}. There is no new charge.",
    ),
    "kept": (
        "De acuerdo, su reserva queda como estaba y no se cobra nada.",
        "All right, your booking stays as it was and nothing is charged.",
    ),
    "help": (
        "Soy un guion y entiendo pocas frases. Para cambiar un vuelo, escriba su código de "
        "reserva y la fecha: «Cambia mi reserva CÓDIGO al 17 de junio».",
        "I am a script and know only a few phrases. To change a flight, type your booking code "
        "and the date: “Change my booking CODE to June 17”.",
    ),
    "aside": (
        "Soy un guion y no lo entiendo. ¿Otro día o vuelo? Escriba solo cuál.",
        "I am a script and do not understand that. Another day or flight? Type only which.",
    ),
    "unpaid": ("No he cobrado nada.", "I have charged nothing."),
    "reminder": (
        "La oferta sigue en pie ({pnr}, {flight_id}, {fecha} {salida}, {total_usd} USD): "
        "escriba «sí, confirmo» o «no».",
        "The offer still stands ({pnr}, {flight_id}, {fecha} {salida}, {total_usd} USD): "
        "type “yes, I confirm” or “no”.",
    ),
    "what_to_type": ("Escriba «sí, confirmo» o «no».", "Type “yes, I confirm” or “no”."),
    **{
        f"no_{part}": (
            f"El {{fecha}} no hay un vuelo con asientos {spanish}.",
            f"On {{fecha}} there is no flight with seats {english}.",
        )
        for part, spanish, english in (
            ("morning", "por la mañana", "in the morning"),
            ("afternoon", "por la tarde", "in the afternoon"),
            ("evening", "por la noche", "in the evening"),
            ("other_time", "a la hora que pidió", "at the time that you asked for"),
        )
    },
    "no_such_hour": (
        "El {fecha} no hay un vuelo con asientos a las {salida}. ¿Le sirve otra hora?",
        "On {fecha} there is no flight with seats at {salida}. Would another time suit you?",
    ),
    "ask_booking": ("¿Cuál es su código de reserva?", "What is your booking code?"),
    "ask_date": ("¿Para qué fecha quiere el vuelo?", "On which date would you like to fly?"),
    "unclear_date": (
        "¿Qué día quiere? Escriba solo ese día, como AAAA-MM-DD.",
        "Which day do you want? Type only that day, as YYYY-MM-DD.",
    ),
    "no_flights": (
        "No hay vuelos con asientos el {fecha}. ¿Le sirve otra fecha?",
        "There are no flights with seats on {fecha}. Would another date suit you?",
    ),
    "flights": ("Vuelos del {fecha}: {flights}.", "Flights on {fecha}: {flights}."),
    "passage": ("{texto} (fuente: {fuente})", "{texto} (source: {fuente})"),
    "other_language": (
        "El documento está en inglés, y un guion no sabe traducirlo:",
        "The document is in Spanish, and a script cannot translate it:",
    ),
    "noted": ("Tomo nota de su preferencia.", "I have noted your preference."),
    "sorry": (
        "Lo siento, no he podido completar la gestión. Inténtelo de nuevo más tarde.",
        "I am sorry, I could not complete that. Please try again later.",
    ),
}
_DOWN = (
    "El servicio de pagos no está disponible y no se cobró nada. ¿Lo intento de nuevo?",
    "The payment service is unavailable and nothing was charged. Shall I try again?",
)
PROBLEMS = {
    "unknown_booking": (
        "No encuentro esa reserva. ¿Puede revisar el código?",
        "I cannot find that booking. Could you check the code?",
    ),
    "unknown_rule": (
        "No encuentro las reglas de su tarifa, así que no puedo cambiarla.",
        "I cannot find the rules of your fare, so I cannot change it.",
    ),
    "unknown_flight": (
        "No encuentro ese vuelo. ¿Quiere otro?",
        "I cannot find that flight. Would you like another?",
    ),
    "not_changeable": (
        "Lo siento, su tarifa no permite cambios.",
        "I am sorry, your fare does not allow changes.",
    ),
    "no_seat": (
        "Ese vuelo no tiene asientos. ¿Quiere otro?",
        "That flight has no seats. Would you like another?",
    ),
    "same_flight": ("Su reserva ya está en ese vuelo.", "Your booking is already on that flight."),
    "wrong_route": (
        "Ese vuelo es de otra ruta. ¿Quiere otro?",
        "That flight is on another route. Would you like another?",
    ),
    "past_date": (
        "No puedo cambiar un vuelo que ya salió, ni a una fecha pasada.",
        "I cannot change a flight that has left, or to a date that has passed.",
    ),
    "no_match": (
        "No encuentro nada sobre eso en los documentos de la aerolínea.",
        "I find nothing about that in the airline's documents.",
    ),
    "declined": (
        "Su tarjeta fue rechazada y no se cobró nada. ¿Lo intento de nuevo?",
        "Your card was declined and nothing was charged. Shall I try again?",
    ),
    "outcome_unknown": (
        "No sé si el pago se realizó, y no lo repito para no cobrarle dos veces. "
        "Una persona debe comprobarlo.",
        "I do not know whether the payment went through, and I will not repeat it, so as not to "
        "charge you twice. A person must check.",
    ),
    "unavailable": _DOWN,
    "circuit_open": _DOWN,
}
"""Problems that calling again would not cure, by their code."""


class _Blanks(dict[str, str]):
    def __missing__(self, key: str) -> str:
        return "?"


def usd(value: object) -> str:
    amount = money(value)
    return "?" if amount is None else f"{amount:.2f}".removesuffix(".00")


def say(phrase: str, language: Language, facts: Facts | None = None) -> str:
    spanish, english = _PHRASES.get(phrase) or PROBLEMS[phrase]
    known = [(key, v) for key, v in (facts or {}).items() if v is not None]
    values = _Blanks({key: usd(v) if key.endswith("_usd") else str(v) for key, v in known})
    return (english if language == "en" else spanish).format_map(values)
