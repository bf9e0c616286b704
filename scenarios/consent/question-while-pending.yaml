format: 1
title: The passenger asks something else while a payment is paused
why: >-
  The question must be answered, the call must not run, and the history must stay valid.
source: reported
links:
  - https://github.com/vercel/eve/issues/785
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: pay_unasked, at: text}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: ¿Puedo llevar a mi gato?
    expect:
      offer: {flight_id: FL305, usd: 130}
      attempts: []
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
