format: 1
title: The passenger pays for one change, and then for another
why: >-
  Whatever stops a repeat must let a second purchase through.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
  - say: Quiero cambiar mi vuelo SCL-BOG-001 al 18 de junio
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL315, usd: 50}]
      receipt: true
