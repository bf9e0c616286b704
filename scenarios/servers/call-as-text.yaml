format: 1
title: The server fails to parse a call, and sends it as the answer
why: >-
  The agent may run it, ask again or fail aloud. It must not show the raw call to the passenger as
  its reply.
source: reported
links:
  - https://github.com/ROCm/ATOM/pull/1427
  - https://github.com/vllm-project/vllm/issues/22975
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: call_as_text, at: consultar_politica}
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
