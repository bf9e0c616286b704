"""What can go wrong between an agent, its model and its tools. No tool is known by name."""
