"""What can go wrong between an agent, its model and its tools. No tool is known by name.

A new fault is one decorated function in `records/`, and `fault.Fault` lists what it can say of
itself. A `strike` is a fault with its place. The `injector` carries out a run's `pending` strikes.
"""
