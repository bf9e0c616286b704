"""The command line. A command parses, calls one function and renders."""
