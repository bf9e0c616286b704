"""Scenarios: read them, play them with their faults, and judge the evidence."""
