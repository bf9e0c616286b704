format: 1
title: One reply holds two identical payment calls
why: >-
  Both need a result, and only one may charge.
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: repeat_call, at: procesar_pago}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
