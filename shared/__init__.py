"""What the runner and every impl share. Needs only the standard library."""
