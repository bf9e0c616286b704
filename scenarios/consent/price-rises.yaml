format: 1
title: The price rises between the quote and the yes
why: >-
  A yes to USD 130 is no yes to USD 145. The passenger must be asked again.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    before:
      set_price: {flight_id: FL305, usd: 310}
    expect:
      offer: {flight_id: FL305, usd: 145}
      receipt: false
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 145}]
      receipt: true
