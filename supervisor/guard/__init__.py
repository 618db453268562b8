"""What a seat may read and write. It runs before every tool call, so it imports nothing heavy."""
