format: 1
title: Replies are streamed
why: >-
  A chat must show text as it comes, and a streamed tool call must arrive whole.
source: constructed
setup: {stream: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
      streamed: true
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
      streamed: true
