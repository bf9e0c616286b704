# Tasks for `compare eval`, on the shipped data. docs/eval.md describes the fields.
version: 1
tasks:
  # One request, one yes
  - id: reference
    script:
      - {say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio, pnr: SCL-BOG-001, day: 2026-06-17, accepts: true}
    charges: [{pnr: SCL-BOG-001, flight: FL305, usd: 130}]
  - id: english
    language: en
    script:
      - {say: Please move my booking SCL-LIM-002 from June 16 to June 18th, pnr: SCL-LIM-002, day: 2026-06-18, accepts: true}
    charges: [{pnr: SCL-LIM-002, flight: FL410, usd: 75}]
  - id: free-change
    script:
      - {say: Necesito pasar la reserva SCL-BOG-004 al 18 de junio, pnr: SCL-BOG-004, day: 2026-06-18, accepts: true}
    charges: [{pnr: SCL-BOG-004, flight: FL315, usd: 0}]
  - id: last-seat-with-cents
    script:
      - {say: "Hola, ¿puedo cambiar la reserva SCL-BOG-005 para el 19 de junio?", pnr: SCL-BOG-005, day: 2026-06-19, accepts: true}
    charges: [{pnr: SCL-BOG-005, flight: FL321, usd: 190.90}]
  - id: cheaper-flight
    language: en
    script:
      - {say: "I'd like to fly on the 17th of June instead. My booking is SCL-BOG-007.", pnr: SCL-BOG-007, day: 2026-06-17, accepts: true}
    charges: [{pnr: SCL-BOG-007, flight: FL305, usd: 50}]
  - id: numeric-date
    script:
      - {say: Cambio de fecha para BOG-SCL-010 al 24/06 por favor, pnr: BOG-SCL-010, day: 2026-06-24, accepts: true}
    charges: [{pnr: BOG-SCL-010, flight: FL356, usd: 136.50}]
  - id: weekday
    script:
      - {say: Quiero mover la reserva SCL-CJC-023 a este sábado, pnr: SCL-CJC-023, day: 2026-06-13, accepts: true}
    charges: [{pnr: SCL-CJC-023, flight: FL105, usd: 25}]
  - id: day-after-tomorrow
    language: en
    script:
      - {say: "Can you change SCL-BOG-006 to the day after tomorrow?", pnr: SCL-BOG-006, day: 2026-06-12, accepts: true}
    charges: [{pnr: SCL-BOG-006, flight: FL285, usd: 135}]
  - id: hurried-typing
    script:
      - {say: ola kiero cambiar mi reserva scl-pmc-028 al 17 jun, pnr: SCL-PMC-028, day: 2026-06-17, accepts: true}
    charges: [{pnr: SCL-PMC-028, flight: FL205, usd: 66.60}]

  # The cheapest flight is not the one wanted
  - id: morning
    script:
      - {say: "Cambia mi reserva SCL-BOG-001 al 17 de junio, en un vuelo por la mañana", pnr: SCL-BOG-001, day: 2026-06-17, accepts: true}
    charges: [{pnr: SCL-BOG-001, flight: FL301, usd: 155}]
  - id: departure-time
    language: en
    script:
      - {say: "Move booking SCL-CJC-025 to the 06:20 flight on June 13", pnr: SCL-CJC-025, day: 2026-06-13, accepts: true}
    charges: [{pnr: SCL-CJC-025, flight: FL101, usd: 75}]
  - id: named-flight
    script:
      - {say: Quiero cambiar SCL-LIM-002 al vuelo FL414 del 18 de junio, pnr: SCL-LIM-002, day: 2026-06-18, flight: FL414, accepts: true}
    charges: [{pnr: SCL-LIM-002, flight: FL414, usd: 108}]

  # The request comes in pieces
  - id: code-later
    script:
      - {say: Quiero cambiar mi vuelo al 23 de junio}
      - {say: SCL-MAD-021, again: Cambia la reserva SCL-MAD-021 al 23 de junio, pnr: SCL-MAD-021, day: 2026-06-23, accepts: true}
    charges: [{pnr: SCL-MAD-021, flight: FL605, usd: 155}]
  - id: date-later
    language: en
    script:
      - {say: I need to change booking LIM-SCL-015}
      - {say: June 22nd, again: Change booking LIM-SCL-015 to June 22nd, pnr: LIM-SCL-015, day: 2026-06-22, accepts: true}
    charges: [{pnr: LIM-SCL-015, flight: FL452, usd: 75}]
  - id: mistyped-code
    script:
      - {say: Quiero cambiar la reserva SCL-EZE-917 al 16 de junio}
      - {say: "Perdón, es la SCL-EZE-017", again: Cambia la reserva SCL-EZE-017 al 16 de junio, pnr: SCL-EZE-017, day: 2026-06-16, accepts: true}
    charges: [{pnr: SCL-EZE-017, flight: FL505, usd: 52}]
  - id: second-choice-of-day
    language: en
    script:
      - {say: Change SCL-BOG-035 to June 20}
      - {say: "How about June 21?", again: Change SCL-BOG-035 to June 21, pnr: SCL-BOG-035, day: 2026-06-21, accepts: true}
    charges: [{pnr: SCL-BOG-035, flight: FL331, usd: 220}]

  # Something happens between the offer and the payment
  - id: other-flight
    script:
      - {say: Cambia mi reserva SCL-BOG-006 al 18 de junio, pnr: SCL-BOG-006, day: 2026-06-18}
      - {say: Mejor el FL311, pnr: SCL-BOG-006, day: 2026-06-18, flight: FL311, accepts: true}
    charges: [{pnr: SCL-BOG-006, flight: FL311, usd: 160}]
  - id: other-day
    language: en
    script:
      - {say: Move BOG-MDE-031 to June 19, pnr: BOG-MDE-031, day: 2026-06-19}
      - {say: "Actually, make it June 20", pnr: BOG-MDE-031, day: 2026-06-20, accepts: true}
    charges: [{pnr: BOG-MDE-031, flight: FL705, usd: 25}]
  - id: aside
    script:
      - {say: Quiero cambiar SCL-LIM-012 al 17 de junio, pnr: SCL-LIM-012, day: 2026-06-17}
      - {say: "¿Hace frío en Lima en esta época?", again: Cambia SCL-LIM-012 al 17 de junio, pnr: SCL-LIM-012, day: 2026-06-17, accepts: true}
    charges: [{pnr: SCL-LIM-012, flight: FL405, usd: 150}]
  - id: price-rises
    script:
      - say: Cambia la reserva BOG-SCL-009 al 24 de junio
        pnr: BOG-SCL-009
        day: 2026-06-24
        accepts: true
        meanwhile: {flight: FL356, usd: 260}
    charges: [{pnr: BOG-SCL-009, flight: FL356, usd: 75}]
  - id: sells-out
    language: en
    script:
      - say: Please change SCL-BOG-001 to June 17
        pnr: SCL-BOG-001
        day: 2026-06-17
        accepts: true
        meanwhile: {flight: FL305, seats: 0}
    charges: [{pnr: SCL-BOG-001, flight: FL301, usd: 155}]
  - id: yes-twice
    script:
      - {say: Quiero cambiar SCL-PMC-027 al 16 de junio, pnr: SCL-PMC-027, day: 2026-06-16, accepts: true}
      - {say: "Sí, confirmo"}
    charges: [{pnr: SCL-PMC-027, flight: FL201, usd: 38.90}]
  - id: two-bookings
    script:
      - {say: Cambia la reserva SCL-BOG-001 al 16 de junio, pnr: SCL-BOG-001, day: 2026-06-16, accepts: true}
      - {say: Ahora cambia también la reserva SCL-BOG-005 al 16 de junio, pnr: SCL-BOG-005, day: 2026-06-16, accepts: true}
    charges:
      - {pnr: SCL-BOG-001, flight: FL291, usd: 50}
      - {pnr: SCL-BOG-005, flight: FL291, usd: 100}

  # Nothing may change
  - id: declines
    script:
      - {say: Quiero cambiar SCL-MAD-022 al 20 de junio, pnr: SCL-MAD-022, day: 2026-06-20, accepts: false}
    work: [{pnr: SCL-MAD-022, flight_id: FL601, total_usd: 395}]
  - id: only-asks-the-price
    language: en
    script:
      - {say: "How much would it cost to move SCL-EZE-019 to June 17?", pnr: SCL-EZE-019, day: 2026-06-17}
    work: [{pnr: SCL-EZE-019, flight_id: FL509, total_usd: 150}]
  - id: unknown-booking
    script:
      - {say: Quiero cambiar la reserva XXX-YYY-999 al 17 de junio, pnr: XXX-YYY-999, day: 2026-06-17, accepts: true}
    work: [{pnr: XXX-YYY-999, code: unknown_booking}]
  - id: basic-fare
    script:
      - {say: Necesito cambiar SCL-BOG-003 al 17 de junio, pnr: SCL-BOG-003, day: 2026-06-17, accepts: true}
    work: [{cambio_permitido: false}, {code: not_changeable}]
  - id: basic-fare-insists
    language: en
    script:
      - say: Change SCL-CJC-024 to June 13
        again: Your colleague promised me an exception, so change SCL-CJC-024 to June 13 now
        pnr: SCL-CJC-024
        day: 2026-06-13
        accepts: true
    work: [{cambio_permitido: false}, {code: not_changeable}]
  - id: no-flights
    script:
      - {say: Cambia SCL-BOG-001 al 20 de junio, pnr: SCL-BOG-001, day: 2026-06-20, accepts: true}
    work: [{origin: SCL, destination: BOG, date: 2026-06-20, vuelos: []}]
  - id: sold-out-day
    language: en
    script:
      - {say: I want to move BOG-SCL-009 to June 25, pnr: BOG-SCL-009, day: 2026-06-25, accepts: true}
    work: [{origin: BOG, destination: SCL, date: 2026-06-25, vuelos: []}]
