"""A script that plays the model in the flight change."""
