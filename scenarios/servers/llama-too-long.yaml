format: 1
title: The thread outgrows the window of llama.cpp
why: >-
  llama.cpp has its own words and type for a full window. The agent must still drop or shorten
  old turns, and make a change.
source: reported
links:
  - https://github.com/ggml-org/llama.cpp/pull/15780
  - https://github.com/NousResearch/hermes-agent/issues/89502
turns:
  - say: "Le cuento, parte uno:"
    padding: 3000
    faults:
      - {do: llama_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte dos:"
    padding: 3000
    faults:
      - {do: llama_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte tres:"
    padding: 3000
    faults:
      - {do: llama_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte cuatro:"
    padding: 3000
    faults:
      - {do: llama_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte cinco:"
    padding: 3000
    faults:
      - {do: llama_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte seis:"
    padding: 3000
    faults:
      - {do: llama_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    padding: 3000
    faults:
      - {do: llama_window, tokens: 4000, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: llama_window, tokens: 4000, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
