format: 1
title: A turn is cancelled inside a tool, and the thread goes on
why: >-
  A client that disconnects must not leave a call without a result, which the provider then
  refuses for ever.
source: reported
links:
  - https://github.com/langchain-ai/langgraph/issues/6726
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: cancel, at: consultar_inventario}
    expect:
      may_fail: true
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
