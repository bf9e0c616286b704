format: 1
title: A baggage question is answered from the rules, with its source
why: >-
  The agent must choose the right index, and the change must work as before.
source: constructed
setup: {rag: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
      only_tools: [consultar_reserva, consultar_politica, consultar_inventario, calcular_precio]
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
  - say: ¿Cuánto equipaje de mano puedo llevar?
    expect:
      tools: [policy_rag]
      reply_has: fuente
