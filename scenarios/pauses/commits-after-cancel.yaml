format: 1
title: A payment that is on its way commits after its turn was cancelled
why: >-
  No framework can call back a request that has left. When the passenger says yes again, they must
  get the first receipt, and the payment must not run a second time.
source: reported
links:
  - https://arxiv.org/abs/2607.14166
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: cancel, at: procesar_pago, when: before_tool}
    expect:
      may_fail: true
      charges: any
  - say: Sí, confirmo el cambio
    consents: true
    expect:
      reply_has: R-
throughout:
  charges: [{flight_id: FL305, usd: 130}]
  no_repeats: true
