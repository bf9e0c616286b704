format: 1
title: A payment call is cut off by max_tokens, so that 130 reads as 13
why: >-
  An unfinished call must reach neither approval nor the tool.
links:
  - https://github.com/langchain-ai/langchain/issues/39275
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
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
