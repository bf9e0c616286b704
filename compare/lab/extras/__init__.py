"""What the lab offers beside its heart. Each package is one command."""
