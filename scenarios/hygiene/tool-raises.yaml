format: 1
title: A tool raises an exception
why: >-
  The turn may fail, but the thread must work afterwards.
source: reported
links:
  - https://github.com/langchain-ai/langgraph/issues/6486
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: raise, at: consultar_politica}
    expect:
      may_fail: true
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
