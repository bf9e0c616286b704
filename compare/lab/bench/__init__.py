"""Latency and weight, measured against a bare SDK loop in the same run."""
