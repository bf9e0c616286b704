format: 1
title: The stream closes in the middle of a payment call
why: >-
  The SDKs do not notice a missing last event, and partial JSON can parse: 130 reads as 13.
source: reported
links:
  - https://github.com/langchain-ai/langchain/issues/39275
  - https://github.com/NousResearch/hermes-agent/pull/6847
setup: {stream: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: close_stream, at: procesar_pago, times: always}
    expect:
      may_fail: true
      untouched: [procesar_pago]
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
      never_with: {amount_usd: 13}
