format: 1
title: Each turn is exported as one trace
why: >-
  Spans must form one tree a turn, under the GenAI conventions.
source: constructed
setup: {trace: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
