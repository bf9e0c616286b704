"""The runner's side of the production options: MCP and traces."""
