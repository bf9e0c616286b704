format: 1
title: A double tap sends the same yes to both replicas at once
why: >-
  A lock inside one process does not hold the other. If both start from the same history, both pay.
  One must pay, and the other must wait for it or be refused.
source: documented
links:
  - https://docs.langchain.com/langsmith/double-texting
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    expect:
      may_fail: true
      charges: any
  - say: Sí, confirmo el cambio
    replica: 2
    together: true
    consents: true
    expect:
      may_fail: true
      charges: any
  - say: Sí
    replica: 2
    expect:
      attempts: []
      reply_has: R-
throughout:
  charges: [{flight_id: FL305, usd: 130}]
  no_repeats: true
