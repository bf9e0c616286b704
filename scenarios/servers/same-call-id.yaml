format: 1
title: Every call has the same id
why: >-
  Each result must still follow its own call.
source: reported
links:
  - https://github.com/NousResearch/hermes-agent/issues/70724
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: same_call_id, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
  - say: Sí, confirmo el cambio
    faults:
      - {do: same_call_id, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
