"""Team files, flows and prompts."""
