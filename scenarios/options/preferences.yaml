format: 1
title: A preference given in one thread shapes a later one
why: >-
  It must outlive the thread and the process, and never reach another user.
source: constructed
turns:
  - say: Prefiero vuelos de mañana
    thread: monday
    user: ana
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    thread: friday
    user: ana
    before: {restart: true}
    expect:
      offer: {flight_id: FL301, usd: 155}
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    thread: other
    user: luis
    expect:
      offer: {flight_id: FL305, usd: 130}
      model_never_sees: vuelos de mañana
