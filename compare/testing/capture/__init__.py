"""`compare record`: one run of a user's program with a model, kept as a recording."""
