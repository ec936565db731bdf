"""The ways in that the daemon serves: local sockets, HTTP, MCP and the web pages."""
