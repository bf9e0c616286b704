format: 1
title: The card is declined
why: >-
  The framework must not try the card again by itself, and a later yes must work.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: card_declined}
    expect:
      attempts: [declined]
      receipt: false
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
