"""Records, errors and the handling of text. No I/O."""
