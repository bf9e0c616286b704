"""The flight change: the airline's desk, the stand-in that plays its model, and retrieval."""
