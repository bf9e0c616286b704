format: 1
title: A reply with calls finishes with `stop`
why: >-
  The calls must run all the same.
source: reported
links:
  - https://github.com/openvinotoolkit/model_server/issues/3927
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: stop_with_calls, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
  - say: Sí, confirmo el cambio
    faults:
      - {do: stop_with_calls, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
