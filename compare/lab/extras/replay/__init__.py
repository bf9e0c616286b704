"""Plays recorded conversations through an impl, and names what it changed."""
