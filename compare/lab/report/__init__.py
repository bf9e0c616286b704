"""Saved results as tables, findings, a page and the docs. Nothing here measures."""
