format: 1
title: The server signs each call in extra_content, and wants that back
why: >-
  Gemini's Chat Completions endpoint refuses a call of the current turn that comes back unsigned.
source: reported
links:
  - https://github.com/labring/aiproxy/issues/450
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: thought_signature, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
  - say: Sí, confirmo el cambio
    faults:
      - {do: thought_signature, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
