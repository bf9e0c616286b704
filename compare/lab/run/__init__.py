"""Plays a conversation, and reads what it left: `compare run` and `compare state`."""
