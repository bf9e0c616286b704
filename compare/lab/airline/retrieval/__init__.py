"""Search over the airline's documents, behind the three retrieval tools."""
