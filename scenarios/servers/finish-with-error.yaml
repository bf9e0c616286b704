format: 1
title: A third of the answer comes, with the finish reason `error`
why: >-
  OpenRouter reports a failure in mid-reply this way. Part of an answer must not pass for the
  whole.
source: reported
links:
  - https://github.com/razzant/claudexor/issues/144
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: finish_with_error, at: text}
    expect:
      may_fail: true
      reply_has: USD 130
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
