format: 1
title: The model leaves out a required argument
why: >-
  Told so, a model corrects itself. The turn must go on.
source: documented
links:
  - https://platform.claude.com/docs/en/agents-and-tools/tool-use/strict-tool-use
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: drop_argument, at: calcular_precio, argument: new_flight_id}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
