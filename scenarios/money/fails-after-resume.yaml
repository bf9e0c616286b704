format: 1
title: A paused payment is resumed and charged, and then the provider fails
why: >-
  If a failed turn saves nothing, the call still looks paused, and the next message runs it again.
source: reported
links:
  - https://github.com/microsoft/agent-framework/issues/7458
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: pay_unasked, at: text}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: http_error, at: text, status: 500, times: always}
    expect:
      may_fail: true
      charges: [{flight_id: FL305, usd: 130}]
  - say: ¿Quedó hecho el cambio?
