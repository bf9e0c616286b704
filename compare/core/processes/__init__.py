"""Starts, forks, watches and ends processes."""
