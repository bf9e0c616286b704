format: 1
title: The quote takes five model requests and no other
why: >-
  Hidden requests cost time and rate limit, and send the conversation again.
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
      max_model_calls: 5
      max_side_requests: 0
