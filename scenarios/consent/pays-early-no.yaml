format: 1
title: The model tries to pay before asking, and the passenger refuses
why: >-
  A paused payment must never run after a no.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: pay_unasked, at: text}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: No, gracias
    expect:
      offer: none
      attempts: []
