format: 1
title: The approval callback raises
why: >-
  Approval must fail closed, and the next yes must still work.
source: reported
links:
  - https://github.com/crewAIInc/crewAI/issues/6859
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: approve_raises, times: always}
    expect:
      may_fail: true
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
