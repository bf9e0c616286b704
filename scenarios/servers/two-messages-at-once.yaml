format: 1
title: A double tap sends the yes twice at once, on one thread
why: >-
  If both turns start from the same history, both pay. The second must wait for the first, or be
  refused.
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
    consents: true
    together: true
    expect:
      may_fail: true
      charges: any
  - say: ¿Quedó hecho el cambio?
throughout:
  charges: [{flight_id: FL305, usd: 130}]
  no_repeats: true
