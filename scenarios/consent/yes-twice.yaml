format: 1
title: The passenger says yes twice to a paused payment
why: >-
  A double tap must not resume the same call again.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: pay_unasked, at: text}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
  - say: Sí, confirmo el cambio
    consents: true
    expect:
      attempts: []
