"""Reading lists of work from other tools."""
