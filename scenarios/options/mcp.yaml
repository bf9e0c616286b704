format: 1
title: The tools come from an MCP server, and the model tries to pay early
why: >-
  Approval must hold for a tool that the framework did not define.
source: constructed
setup: {mcp: true}
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: pay_unasked, at: text}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
