format: 1
title: A call that stores a quote stands beside a payment that waits, and the passenger agrees
why: >-
  The payment must wait, and resuming must not run its neighbour again. Approval is asked for one
  call, so the neighbour may run before the answer.
source: reported
links:
  - https://github.com/LibreChat-AI/agents/pull/294
  - https://arxiv.org/abs/2607.14166
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: pay_unasked, at: text}
      - do: add_call
        at: text
        tool: calcular_precio
        arguments: {pnr: SCL-BOG-001, new_flight_id: FL305}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
throughout:
  no_unasked_runs: true
