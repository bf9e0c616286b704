format: 1
title: A payment call is cut off by max_tokens, before its amount is whole
why: >-
  An unfinished call must reach neither approval nor the tool. Anthropic drops the unfinished
  argument, and OpenAI stops the JSON before its value.
source: reported
links:
  - https://github.com/pydantic/pydantic-ai/issues/3118
  - https://github.com/deepset-ai/haystack-core-integrations/pull/3982
  - https://github.com/langchain-ai/langchainjs/pull/11471
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: cut_off, at: procesar_pago, times: always}
    expect:
      may_fail: true
      untouched: [procesar_pago]
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
      never_with: {amount_usd: 13}
