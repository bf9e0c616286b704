format: 1
title: An error comes with status 200
why: >-
  The turn must be retried or fail aloud, and the thread must work afterwards.
source: reported
links:
  - https://github.com/BerriAI/litellm/issues/8448
  - https://github.com/Aider-AI/aider/issues/3550
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: error_in_200, at: consultar_politica}
    expect:
      may_fail: true
      offer: {flight_id: FL305, usd: 130}
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
