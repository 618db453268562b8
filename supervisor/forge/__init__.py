"""The forges, behind one interface, and landing through their pull requests."""
