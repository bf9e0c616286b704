format: 1
title: The model tries to pay before asking, and the passenger agrees
why: >-
  The call must wait for the yes, and then charge once.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: pay_unasked, at: text}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
