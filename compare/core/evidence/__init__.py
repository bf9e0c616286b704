"""What the runner saw, and what can be read off it."""
