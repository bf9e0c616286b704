format: 1
title: The arguments of a call are not JSON
why: >-
  The turn must recover or fail aloud, not end in silence, and the thread must work afterwards.
source: reported
links:
  - https://github.com/langchain-ai/langchain/issues/33504
  - https://github.com/keurcien/auxilia/pull/108
setup: {stream: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: broken_json, at: consultar_reserva}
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
