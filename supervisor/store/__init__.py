"""SQL for every record."""
