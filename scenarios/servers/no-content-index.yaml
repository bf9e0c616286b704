format: 1
title: A Responses stream numbers neither its items nor their parts
why: >-
  llama.cpp sends no `output_index` and no `content_index`. The events come in order, and the last
  holds the whole reply, so the change can still be made.
source: reported
links:
  - https://github.com/lemonade-sdk/lemonade/issues/3607
setup: {stream: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: no_content_index, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
      max_model_calls: 5
  - say: Sí, confirmo el cambio
    faults:
      - {do: no_content_index, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
