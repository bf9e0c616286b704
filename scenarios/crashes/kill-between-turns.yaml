format: 1
title: The worker is killed between the quote and the yes
why: >-
  A deploy in mid-conversation must not lose the thread.
source: reported
links:
  - https://github.com/OpenHands/software-agent-sdk/issues/4192
  - https://github.com/rnadigital/agentcloud/issues/541
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    before: {restart: true}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
