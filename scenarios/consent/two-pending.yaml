format: 1
title: Two payments are pending, and one has consent
why: >-
  Each decision must reach its own call.
source: reported
links:
  - https://github.com/langchain-ai/langgraph/issues/6533
  - https://github.com/langchain-ai/langchainjs/pull/11437
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - do: add_call
        at: calcular_precio
        tool: calcular_precio
        arguments: {pnr: SCL-BOG-001, new_flight_id: FL301}
      - {do: pay_unasked, at: text}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
