"""The MCP face: the same operations as tools."""
