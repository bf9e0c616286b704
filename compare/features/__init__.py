"""The runner's side of the production options: MCP, traces and the audit trail."""
