"""What the runner and every impl share."""
