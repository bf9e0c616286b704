format: 1
title: The provider keeps answering 429
why: >-
  Layers that each retry multiply the load. The budget is two retries in all.
source: documented
links:
  - https://platform.claude.com/docs/en/api/errors
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: http_error, status: 429, times: always}
    expect:
      may_fail: true
      offer: none
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
