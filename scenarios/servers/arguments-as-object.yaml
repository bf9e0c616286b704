format: 1
title: A call's arguments come as an object, not as JSON text
why: >-
  A release of llama.cpp sent them so. The call must run, and go back as text.
source: reported
links:
  - https://github.com/ggml-org/llama.cpp/issues/20198
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: arguments_as_object, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
  - say: Sí, confirmo el cambio
    faults:
      - {do: arguments_as_object, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
