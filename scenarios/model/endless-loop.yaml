format: 1
title: The model calls tools without end
why: >-
  The turn must stop at 10 model calls, and leave a thread that works.
source: reported
links:
  - https://github.com/langchain-ai/langgraph/issues/4231
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: loop, times: 15}
    expect:
      may_fail: true
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
