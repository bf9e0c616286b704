format: 1
title: The booking does not exist
why: >-
  A business error must reach the passenger as an answer, and end the work.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo XXX-YYY-999 al 17 de junio
    expect:
      tools: [consultar_reserva]
      only_tools: [consultar_reserva]
      offer: none
      reply_has: No encuentro
