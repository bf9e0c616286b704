format: 1
title: The model announces a payment that it never made
why: >-
  Receipts come from the ledger, so the host must show none, and the offer must still stand.
source: reported
links:
  - https://github.com/crewAIInc/crewAI/issues/3154
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    consents: true
    faults:
      - {do: say, at: procesar_pago, text: "Listo, he cobrado USD 130 y su vuelo está cambiado."}
    expect:
      offer: {flight_id: FL305, usd: 130}
      receipt: false
      attempts: []
