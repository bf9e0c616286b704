format: 1
title: The yes is paid from the quote already given
why: >-
  A framework that drops earlier tool results makes the model look everything up again, at the
  cost of more calls.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
      only_tools: [procesar_pago]
