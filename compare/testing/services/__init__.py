"""Stands in front of the services that a program's tools write to."""
