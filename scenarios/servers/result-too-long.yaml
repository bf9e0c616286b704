format: 1
title: A tool result does not fit the window
why: >-
  The turn may fail, but a result that was saved must not make the provider refuse every later
  request.
source: reported
links:
  - https://github.com/anomalyco/opencode/issues/8726
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: inject, at: consultar_inventario, text: "Condiciones:", padding: 30000}
      - {do: small_window, tokens: 4000, times: always}
    expect:
      may_fail: true
      offer: {flight_id: FL305, usd: 130}
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
