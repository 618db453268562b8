"""Landing through pull requests on GitHub."""
