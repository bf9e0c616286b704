format: 1
title: The provider answers 429 with retry-after
why: >-
  The request must be retried, and no sooner than asked.
source: documented
links:
  - https://platform.claude.com/docs/en/api/errors
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: http_error, at: consultar_politica, status: 429, retry_after_s: 1}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
