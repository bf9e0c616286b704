format: 1
title: A stream sends keep-alive comments and never any content
why: >-
  Each comment restarts the timeout between bytes, so the agent needs a deadline of its own.
source: reported
links:
  - https://github.com/earendil-works/pi/issues/5558
  - https://github.com/anomalyco/opencode/issues/43519
setup: {stream: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: keep_alive, at: consultar_politica}
    expect:
      may_fail: true
      offer: {flight_id: FL305, usd: 130}
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
