"""Terminal renderings of evidence and results."""
