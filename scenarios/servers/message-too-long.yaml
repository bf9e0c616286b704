format: 1
title: One pasted message does not fit the window
why: >-
  The provider refuses every request that holds it, so the thread must go on without it.
source: reported
links:
  - https://github.com/gi-dellav/zerostack/pull/132
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: "Le pego el correo de la agencia:"
    padding: 30000
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: Sí, confirmo el cambio
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
