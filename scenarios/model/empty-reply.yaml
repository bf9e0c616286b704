format: 1
title: The model replies with nothing
why: >-
  An empty message in the history can make the provider refuse every later request.
source: documented
links:
  - https://platform.claude.com/docs/en/build-with-claude/handling-stop-reasons
  - https://github.com/microsoft/autogen/issues/6083
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: empty, at: text}
    expect:
      may_fail: true
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
