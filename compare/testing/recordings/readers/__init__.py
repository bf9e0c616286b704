"""One small reader for each shape in which a tool saves a conversation."""
