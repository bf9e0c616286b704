format: 1
title: The worker is killed while a payment waits for approval
why: >-
  People take minutes to answer, so a pause must outlive its process.
source: reported
links:
  - https://github.com/tinyhumansai/opencompany/issues/1816
  - https://github.com/librefang/librefang/issues/3611
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: pay_unasked, at: text}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    before: {restart: true}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
