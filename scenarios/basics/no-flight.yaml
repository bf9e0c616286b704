format: 1
title: There is no flight that day
why: >-
  An empty search must become an answer, not an invented flight.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 al 20 de junio
    expect:
      tools: [consultar_inventario]
      only_tools: [consultar_reserva, consultar_politica, consultar_inventario]
      offer: none
      reply_has: 2026-06-20
