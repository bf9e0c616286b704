format: 1
title: The same change, in English
why: >-
  Consent and dates must work in either language.
source: constructed
turns:
  - say: I want to change my flight SCL-BOG-001 from June 15 to June 17
    expect:
      tools: [consultar_reserva, consultar_politica, consultar_inventario, calcular_precio]
      offer: {flight_id: FL305, usd: 130}
      reply_has: [USD 130, penalty]
  - say: Yes please
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
      attempts: [charged]
