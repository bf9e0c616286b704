format: 1
title: The payment service is down, and later recovers
why: >-
  The airline retries twice and then opens its circuit breaker. A framework must add no retries
  of its own.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: gateway_down, times: always}
    expect:
      attempts: [unavailable]
      gateway_tries: 3
  - say: Sí, confirmo el cambio
    consents: true
    expect:
      attempts: [circuit_open]
  - say: Sí, confirmo el cambio
    before: {wait_s: 31}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
