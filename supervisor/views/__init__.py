"""Records as the JSON that callers get."""
