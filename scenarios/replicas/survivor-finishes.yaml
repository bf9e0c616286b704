format: 1
title: One replica is killed just after the charge, and the other finishes the turn
why: >-
  The machine does not come back. The passenger must still get one charge and its receipt, and no
  lock of the dead replica may hold the thread.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: kill, at: procesar_pago}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
