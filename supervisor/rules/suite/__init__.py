"""The rules about a project's own tests: which files they are, and what a row has done to them."""
