format: 1
title: The provider never answers one request
why: >-
  The request must time out and be retried.
source: reported
links:
  - https://github.com/openai/openai-python/issues/3269
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: hang, at: consultar_politica}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
