"""What the answer to each kind of ask does. Start at `effects.py`."""
