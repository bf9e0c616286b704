format: 1
title: The server adds reasoning_content to its calls, and wants it back
why: >-
  DeepSeek refuses a history that lacks it, so an agent that drops it fails on its second request.
source: reported
links:
  - https://github.com/crewAIInc/crewAI/issues/5878
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: reasoning_content, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
  - say: Sí, confirmo el cambio
    faults:
      - {do: reasoning_content, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
