"""Several hosts on one shared store."""
