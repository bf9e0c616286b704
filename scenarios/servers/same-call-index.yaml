format: 1
title: Parallel calls are all streamed with index 0
why: >-
  Ollama has streamed them so. A client that gathers by index alone joins two calls into one that
  is not JSON.
source: reported
links:
  - https://github.com/vercel/ai/pull/14277
  - https://github.com/BerriAI/litellm/pull/37792
setup: {stream: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: add_call, at: consultar_inventario, tool: consultar_politica,
         arguments: {fare_class: ECONOMY_FLEX, route_type: internacional}}
      - {do: same_call_index, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
      max_model_calls: 5
  - say: Sí, confirmo el cambio
    faults:
      - {do: same_call_index, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
