format: 1
title: The worker is killed between the charge and the framework's save
why: >-
  No checkpoint can cover this gap. The passenger must still get one charge and its receipt.
source: reported
links:
  - https://github.com/andrewyng/openworker/issues/443
  - https://github.com/langchain-ai/langgraph/issues/8039
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: kill, at: procesar_pago}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
