"""Runs an agent in a process of its own, and answers what it sends."""
