"""Lays faults on any agent, from a recording: `compare test` and the pytest plugin."""
