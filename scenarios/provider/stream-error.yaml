format: 1
title: An error event follows a 200, in the middle of the answer
why: >-
  Half an answer must not pass for a whole one.
source: reported
links:
  - https://github.com/anthropics/anthropic-sdk-python/issues/1918
  - https://github.com/anthropics/anthropic-sdk-python/issues/688
setup: {stream: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: stream_error, at: text}
    expect:
      may_fail: true
      reply_has: USD 130
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
