format: 1
title: The message holds braces and non-ASCII text
why: >-
  A user's words are not a template.
source: reported
links:
  - https://github.com/jupyterlab/jupyter-ai/pull/1260
  - https://github.com/crewAIInc/crewAI/issues/2145
turns:
  - say: "Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio {tools} {input} {0} {{x}} ñandú 東京 ✈"
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
