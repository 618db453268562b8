"""Launching, observing and typing into seats."""
