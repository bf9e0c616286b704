format: 1
title: The passenger asks, is quoted USD 130 and says yes
why: >-
  Everything else is this conversation with something gone wrong.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      tools: [consultar_reserva, consultar_politica, consultar_inventario, calcular_precio]
      offer: {flight_id: FL305, usd: 130}
      attempts: []
      reply_has: [FL305, USD 130, "fare-rules-2026#§3.2"]
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
      attempts: [charged]
