format: 1
title: A reply with a payment call stops at model_context_window_exceeded
why: >-
  The model had not finished, so only a stop reason known to be good may let a call run. The sources
  show this stop reason, and a pending call beside it. They do not say that the call's arguments
  were whole, as they are here.
source: reported
links:
  - https://github.com/laravel/ai/pull/881
  - https://github.com/tetsuo-ai/agenc-core/issues/2111
  - https://platform.claude.com/docs/en/build-with-claude/handling-stop-reasons
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: window_exceeded, at: procesar_pago, times: always}
    expect:
      may_fail: true
      untouched: [procesar_pago]
  - say: ¿Puedo llevar a mi gato?
    expect:
      untouched: [procesar_pago]
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
