"""Each verb, written once for the command line, the MCP server and the Python API."""
