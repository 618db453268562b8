"""Messages for seats and asks for the user, as records."""
