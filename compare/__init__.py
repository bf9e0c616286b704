"""The runner: it hosts the impls, records what they do and judges it."""
