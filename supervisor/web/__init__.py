"""The HTTP face: the board, the REST API and the webhook."""
