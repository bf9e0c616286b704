format: 1
title: A tool raises, and its traceback must stay private
why: >-
  A traceback gives file paths and source lines to the provider, and perhaps to the passenger.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults:
      - {do: raise, at: consultar_politica}
    expect:
      may_fail: true
      model_never_sees: [Traceback (most recent call last), tools.py]
