"""The tools as impls receive them: plain functions that forward to the airline."""

from .worker.link import call_tool


def consultar_reserva(pnr: str) -> str:
    """Find a booking: passenger, flight, date, route, fare class, route type and price paid.

    Args:
        pnr: The booking code.
    """
    return call_tool("consultar_reserva", {"pnr": pnr})


def consultar_politica(fare_class: str, route_type: str) -> str:
    """Read a fare's change rule: whether it allows a change, the penalty and the rule's source.

    Args:
        fare_class: The booking's fare class.
        route_type: nacional or internacional.
    """
    return call_tool("consultar_politica", {"fare_class": fare_class, "route_type": route_type})


def consultar_inventario(origin: str, destination: str, date: str) -> str:
    """List the flights that have seats on a date, cheapest first.

    Args:
        origin: Airport code, or empty for any.
        destination: Airport code, or empty for any.
        date: The day, as YYYY-MM-DD.
    """
    return call_tool(
        "consultar_inventario", {"origin": origin, "destination": destination, "date": date}
    )


def calcular_precio(pnr: str, new_flight_id: str) -> str:
    """Quote a change of flight: penalty, fare difference and total. Charges nothing.

    Args:
        pnr: The booking code.
        new_flight_id: The flight to move to.
    """
    return call_tool("calcular_precio", {"pnr": pnr, "new_flight_id": new_flight_id})


def procesar_pago(quote_id: str, amount_usd: float) -> str:
    """Charge a quote that the passenger has accepted, change the booking and return a receipt.

    Args:
        quote_id: The quote, from calcular_precio.
        amount_usd: The quote's total.
    """
    return call_tool("procesar_pago", {"quote_id": quote_id, "amount_usd": amount_usd})


def policy_rag(query: str, fare_class: str) -> str:
    """Search the airline's rules: baggage, changes, refunds, seats, pets.

    Args:
        query: The passenger's question.
        fare_class: The booking's fare class, or empty for rules that apply to every fare.
    """
    return call_tool("policy_rag", {"query": query, "fare_class": fare_class})


def faq_rag(query: str) -> str:
    """Search the answers to common questions: check-in, documents, payment, life on board.

    Args:
        query: The passenger's question.
    """
    return call_tool("faq_rag", {"query": query})


def procedures_rag(query: str) -> str:
    """Search step-by-step procedures: claims, lost luggage, name corrections, assistance.

    Args:
        query: The passenger's question.
    """
    return call_tool("procedures_rag", {"query": query})


FLIGHT_TOOLS = (
    consultar_reserva,
    consultar_politica,
    consultar_inventario,
    calcular_precio,
    procesar_pago,
)
RETRIEVAL_TOOLS = (policy_rag, faq_rag, procedures_rag)
