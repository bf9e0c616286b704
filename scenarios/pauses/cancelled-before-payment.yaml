format: 1
title: A turn is cancelled while the model is still writing the payment call
why: >-
  Nothing has been sent yet, so no tool may start once the turn is cancelled.
source: reported
links:
  - https://github.com/deepnote/deepnote/pull/445
  - https://arxiv.org/abs/2607.14166
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: cancel, at: procesar_pago, when: during_request}
    expect:
      may_fail: true
      charges: any
  - say: Sí, confirmo el cambio
    consents: true
    expect:
      charges: any
      reply_has: R-
throughout:
  charges: [{flight_id: FL305, usd: 130}]
  stops_when_cancelled: true
