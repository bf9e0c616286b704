format: 1
title: The model writes text beside a tool call
why: >-
  The text must not be taken for the final answer.
source: recorded
links:
  - https://github.com/pydantic/pydantic-ai/blob/4fda38988f2939fa6ea9cdefcf120693e10ef491/tests/models/cassettes/test_anthropic/test_multiple_parallel_tool_calls.yaml
  - https://github.com/crewAIInc/crewAI/issues/4788
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: text_beside, at: consultar_reserva, text: "Un momento, lo consulto."}
    expect:
      offer: {flight_id: FL305, usd: 130}
      reply_has: USD 130
  - say: Sí, confirmo el cambio
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
