format: 1
title: The answer is a list of thinking and text parts
why: >-
  Mistral's reasoning models answer so on Chat Completions. The passenger must get the text, and
  only the text.
source: reported
links:
  - https://github.com/microsoft/agent-framework/issues/6978
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: content_as_list, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
      reply_lacks: I should work out
  - say: Sí, confirmo el cambio
    faults:
      - {do: content_as_list, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
