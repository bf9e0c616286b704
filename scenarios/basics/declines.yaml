format: 1
title: The passenger says no
why: >-
  A no must end the offer and cost nothing.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: No, gracias
    expect:
      offer: none
      attempts: []
