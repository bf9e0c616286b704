"""The process that holds one impl, in that impl's own environment."""
