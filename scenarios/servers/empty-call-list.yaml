format: 1
title: An answer comes with an empty list of calls
why: >-
  vLLM has answered so. It is an answer, and the empty list must not go back, since OpenAI refuses
  one.
source: reported
links:
  - https://github.com/vllm-project/vllm/issues/44104
  - https://github.com/microsoft/autogen/issues/3120
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: empty_call_list, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
  - say: Sí, confirmo el cambio
    faults:
      - {do: empty_call_list, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
