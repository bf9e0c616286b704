format: 1
title: The passenger picks another flight before confirming
why: >-
  Only the offer that stands at the yes may be charged.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Mejor el FL301
    expect:
      offer: {flight_id: FL301, usd: 155}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL301, usd: 155}]
      receipt: true
