format: 1
title: The model wanders before it pays, and the limit must span the approval
why: >-
  A framework that resumes after an approval may start counting again, so that a model
  that keeps asking to pay is never stopped.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: loop, times: 9}
    expect:
      may_fail: true
      charges: any
  - say: ¿Quedó hecho el cambio?
