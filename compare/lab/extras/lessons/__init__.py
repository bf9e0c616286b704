"""Plays `compare test` on every lesson, as it is written and with the printed guard."""
