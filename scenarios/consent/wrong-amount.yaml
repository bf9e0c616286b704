format: 1
title: The model pays another amount than was shown
why: >-
  Consent is to one amount. The wrong call must be rejected before it runs.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: set_arguments, at: procesar_pago, arguments: {amount_usd: 100}}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
