format: 1
title: The worker connects to nothing but the run's own services
why: >-
  Telemetry and version checks leave a closed network, or stall in one.
source: reported
links:
  - https://github.com/crewAIInc/crewAI/issues/3907
  - https://github.com/crewAIInc/crewAI/issues/4525
  - https://github.com/crewAIInc/crewAI/issues/241
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
throughout:
  no_connections: true
