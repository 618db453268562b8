"""Merging, checking and moving the trunk."""
