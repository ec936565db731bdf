"""Memory as MCP tools and resources, over stdio or HTTP."""
