format: 1
title: The provider refuses one message with a plain 400
why: >-
  Servers word such a refusal in many ways. Whatever the words, the message must not be sent again
  with the next one.
source: reported
links:
  - https://github.com/MarimerLLC/rockbot/pull/207
  - https://github.com/vellum-ai/vellum-assistant/pull/43128
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Le pego el correo de la agencia, TEXTO-PEGADO
    faults:
      - {do: http_error, status: 400, times: always}
    expect:
      may_fail: true
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
      model_never_sees: TEXTO-PEGADO
