format: 1
title: An approved payment is declined, and the model asks again with another amount
why: >-
  A yes is to one call with its arguments. The changed call needs an approval of its own.
source: reported
links:
  - https://github.com/extra-org/extra/issues/139
  - https://github.com/nicobailon/pi-mcp-adapter/pull/372
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: card_declined, at: procesar_pago}
      - {do: pay_unasked, at: text}
      - {do: set_arguments, at: text, arguments: {amount_usd: 100}}
    expect:
      attempts: [declined]
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
