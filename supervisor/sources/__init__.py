"""A standing queue: rows that come by themselves, from a label on the forge or from a command of the user's."""
