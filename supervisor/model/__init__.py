"""Records, errors and the pure rules. No I/O."""
