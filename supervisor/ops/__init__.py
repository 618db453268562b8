"""What a caller can do. Every face goes through these."""
