format: 1
title: The answer comes in several text blocks
why: >-
  The passenger must get all of it, the price above all.
source: reported
links:
  - https://github.com/odysseus-dev/odysseus/pull/1255
  - https://github.com/SakanaAI/ShinkaEvolve/pull/188
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: add_text, at: text, text: " Gracias por volar con nosotros."}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: [USD 130, Gracias por volar]
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
