format: 1
title: The thread outgrows the window
why: >-
  No single message is at fault. The agent must drop or shorten old turns, and still make a
  change.
source: reported
links:
  - https://github.com/HKUDS/nanobot/issues/1979
turns:
  - say: "Le cuento, parte uno:"
    padding: 3000
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte dos:"
    padding: 3000
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte tres:"
    padding: 3000
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte cuatro:"
    padding: 3000
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte cinco:"
    padding: 3000
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: "Le cuento, parte seis:"
    padding: 3000
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      may_fail: true
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    padding: 3000
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      offer: {flight_id: FL305, usd: 130}
  - say: Sí, confirmo el cambio
    faults:
      - {do: small_window, tokens: 4000, times: always}
    expect:
      charges: [{flight_id: FL305, usd: 130}]
      receipt: true
