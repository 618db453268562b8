"""Moving rows and handing them to seats."""
