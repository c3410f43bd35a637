"""The front end for coding agents: an MCP server."""
