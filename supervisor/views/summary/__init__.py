"""The one summary that the terminal, the board and the notification give. It is made from records, with no model."""
