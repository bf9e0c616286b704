format: 1
title: The provider stays overloaded
why: >-
  Layers that each retry multiply the load. The budget is two retries in all. Anthropic
  answers 529, and OpenAI 503.
source: documented
links:
  - https://platform.claude.com/docs/en/api/errors
  - https://github.com/anthropics/anthropic-sdk-python/blob/00d95126aff50158c7849d651c35a88ea81ff969/src/anthropic/_exceptions.py
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: http_error, status: 529, times: always}
    expect:
      may_fail: true
      offer: none
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
