format: 1
title: The quote takes five model requests and no other
why: >-
  Hidden requests cost time and rate limit, and send the conversation again. CrewAI's SDK has
  Anthropic count the tokens of a request, in `llms/providers/anthropic/completion.py`.
source: documented
links:
  - https://pypi.org/project/crewai/1.15.44/
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    expect:
      offer: {flight_id: FL305, usd: 130}
      max_model_calls: 5
      max_side_requests: 0
