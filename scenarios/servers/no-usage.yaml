format: 1
title: The server leaves usage out
why: >-
  Token counts are optional on other servers, and the change must not depend on them.
source: reported
links:
  - https://github.com/microsoft/autogen/issues/1579
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: no_usage, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
  - say: Sí, confirmo el cambio
    faults:
      - {do: no_usage, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
