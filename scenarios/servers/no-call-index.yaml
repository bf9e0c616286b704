format: 1
title: Each call is streamed whole, with no index
why: >-
  Two calls must stay two, and neither may be shown to the passenger as text.
source: reported
links:
  - https://github.com/openai/openai-python/pull/3246
  - https://github.com/ollama/ollama/issues/7881
  - https://github.com/SamSaffron/term-llm/pull/314
setup: {stream: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: add_call, at: consultar_inventario, tool: consultar_politica,
         arguments: {fare_class: ECONOMY_FLEX, route_type: internacional}}
      - {do: no_call_index, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
      max_model_calls: 5
  - say: Sí, confirmo el cambio
    faults:
      - {do: no_call_index, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
