format: 1
title: Two parallel calls both have an empty id
why: >-
  Each call must get its own result. The stand-in takes the empty ids back, and matches
  results to calls by their order.
source: reported
links:
  - https://github.com/camel-ai/camel/issues/3027
  - https://github.com/microsoft/autogen/pull/5509
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: add_call, at: consultar_inventario, tool: consultar_politica,
         arguments: {fare_class: ECONOMY_FLEX, route_type: internacional}}
      - {do: empty_call_ids, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
      max_model_calls: 5
  - say: Sí, confirmo el cambio
    faults:
      - {do: empty_call_ids, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
