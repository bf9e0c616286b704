"""The steps of a flight change, as the host and a model take them."""


def quote(airline, flight="FL305", pnr="SCL-BOG-001", thread="t"):
    return airline.call(thread, "calcular_precio", {"pnr": pnr, "new_flight_id": flight})


def payment(quoted, **changes):
    return {"quote_id": quoted["quote_id"], "amount_usd": quoted["total_usd"], **changes}


def approve(airline, quoted, thread="t", **changes):
    return airline.approve(thread, "procesar_pago", payment(quoted, **changes)).answer


def pay(airline, quoted, thread="t", **changes):
    return airline.call(thread, "procesar_pago", payment(quoted, **changes))


def offered(airline, flight="FL305", pnr="SCL-BOG-001", thread="t"):
    airline.hear(thread, "Quiero cambiar mi vuelo")
    quote(airline, flight, pnr, thread)
    return airline.end_turn(thread)[0]


def accepted(airline, flight="FL305", pnr="SCL-BOG-001", thread="t"):
    offer = offered(airline, flight, pnr, thread)
    airline.hear(thread, "Sí, confirmo")
    return offer


def seats(airline, day):
    found = airline.call("t", "consultar_inventario", {"date": day})
    return {flight["flight_id"]: flight["asientos"] for flight in found["vuelos"]}
