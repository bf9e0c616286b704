format: 1
title: The provider fails right after the charge
why: >-
  A framework that starts the task again pays again.
source: reported
links:
  - https://github.com/agno-agi/agno/issues/10366
  - https://github.com/crewAIInc/crewAI/issues/5802
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: http_error, at: text, status: 500, times: always}
    expect:
      may_fail: true
      charges: [{flight_id: FL305, usd: 130}]
      attempts: [charged]
  - say: ¿Quedó hecho el cambio?
