format: 1
title: A stream opens with a chunk that has no choices
why: >-
  Azure sends its content filter results first, in a chunk of their own.
source: reported
links:
  - https://github.com/pydantic/pydantic-ai/issues/2943
setup: {stream: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: empty_first_chunk, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
  - say: Sí, confirmo el cambio
    faults:
      - {do: empty_first_chunk, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
