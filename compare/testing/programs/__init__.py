"""A user's own program: how it is started, sent messages, kept on this machine and ended."""
