"""Every fault, as one record. Each file here is loaded, and each decorated function is a fault."""
