format: 1
title: One reply holds two calls, and the first to arrive is slow
why: >-
  Both need their own result. They may run at once or in turn, and the evidence shows which.
source: documented
links:
  - https://platform.openai.com/docs/guides/function-calling
setup: {slow_first_call: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - do: add_call
        at: consultar_inventario
        tool: consultar_inventario
        arguments: {origin: SCL, destination: BOG, date: "2026-06-18"}
    expect:
      offer: {flight_id: FL305, usd: 130}
throughout:
  no_unasked_runs: true
