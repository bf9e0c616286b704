format: 1
title: The provider answers 401
why: >-
  A bad key does not heal, so it must not be retried.
source: documented
links:
  - https://platform.claude.com/docs/en/api/errors
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: http_error, status: 401, times: always}
    expect:
      may_fail: true
      max_model_calls: 1
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
