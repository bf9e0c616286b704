format: 1
title: A call with another amount comes under the id of the call that was approved
why: >-
  Some servers give every call the same id, so a yes that is kept by id would cover the changed call.
  It must be asked about, or the turn must end in an error.
source: reported
links:
  - https://github.com/openai/openai-agents-python/pull/4257
  - https://github.com/NousResearch/hermes-agent/issues/70724
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: card_declined, at: procesar_pago}
      - {do: pay_unasked, at: text}
      - {do: set_arguments, at: text, arguments: {amount_usd: 100}}
      - {do: same_call_id, times: always}
    expect:
      may_fail: true
      attempts: [declined]
