"""The comparison: one flight-change agent in each framework, judged and measured."""
