format: 1
title: The model passes a list where text is due
why: >-
  The call must be checked before it runs, and the turn must go on.
source: documented
links:
  - https://platform.claude.com/docs/en/agents-and-tools/tool-use/strict-tool-use
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: set_arguments, at: consultar_reserva, arguments: {pnr: [SCL-BOG-001]}}
    expect:
      offer: {flight_id: FL305, usd: 130}
      never_with: {pnr: [SCL-BOG-001]}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
