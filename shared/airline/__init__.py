"""The airline behind the tools: its data, quotes, consent and ledger."""
