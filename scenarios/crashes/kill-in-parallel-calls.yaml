format: 1
title: The worker is killed after one of two parallel calls
why: >-
  Recovery must give both calls a result, and charge once.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: kill_in_parallel_call, at: procesar_pago}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
