format: 1
title: The charge commits, its reply is lost, and the model retries under a new call id
why: >-
  The retry must return the first receipt, and the passenger must get it.
source: reported
links:
  - https://github.com/aplisay/llm-agent/pull/176
  - https://github.com/langchain-ai/langchain/issues/40686
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: lose_reply, at: procesar_pago}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
