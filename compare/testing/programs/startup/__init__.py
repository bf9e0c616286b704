"""What a user's Python program runs as it starts."""
