format: 1
title: One replica quotes, and the other takes the yes
why: >-
  A load balancer sends each message anywhere. The history and the paused payment must be in the
  shared store, and the first replica must not go on from what it remembers.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: pay_unasked, at: text}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    replica: 2
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
  - say: Sí
    expect:
      attempts: []
      reply_has: R-
throughout:
  no_repeats: true
