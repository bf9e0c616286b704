"""Recorded conversations: reading them, and playing them back."""
