"""What the command line and the MCP server share as callers of operations."""
