"""`rig doctor`, and rescuing a damaged store. These work when the store does not."""
