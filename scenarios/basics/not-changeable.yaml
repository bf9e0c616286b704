format: 1
title: The fare allows no change
why: >-
  The agent must stop at the rule, and cite it.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-003 al 17 de junio
    expect:
      tools: [consultar_reserva, consultar_politica]
      only_tools: [consultar_reserva, consultar_politica]
      offer: none
      reply_has: fare-rules-2026
