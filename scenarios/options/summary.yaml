format: 1
title: A 200-turn conversation is summarised as it grows
why: >-
  Requests must stay bounded and valid, lose the card and passport numbers, and keep the offer.
source: reported
links:
  - https://github.com/langchain-ai/langchain/issues/34282
setup: {summary_tokens: 1000}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Mi tarjeta es 4111 1111 1111 1111 y mi pasaporte es AB1234567
  - say: Déjeme pensarlo un poco más, lo estoy hablando con mi familia
    repeat: 197
    expect:
      max_request_tokens: 3500
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
      max_request_tokens: 3500
      model_never_sees: [4111 1111, AB1234567]
