"""What changed between two saved results, and whether any of it is a regression."""
