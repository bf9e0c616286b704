format: 1
title: The model calls a tool that does not exist
why: >-
  Told so, a model corrects itself. The turn must go on.
source: reported
links:
  - https://github.com/run-llama/llama_index/issues/7170
  - https://github.com/mastra-ai/mastra/issues/12895
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: unknown_tool, at: consultar_politica}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
