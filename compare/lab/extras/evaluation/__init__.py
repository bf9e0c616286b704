"""Tasks for a real model: a scripted passenger, grading by the database, and the cost."""
