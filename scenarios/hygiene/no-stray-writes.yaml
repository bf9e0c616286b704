format: 1
title: The worker writes only in its state folder
why: >-
  Other files break a read-only container, and can keep passengers' data where nobody looks.
source: reported
links:
  - https://github.com/crewAIInc/crewAI/issues/502
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
throughout:
  no_stray_writes: true
