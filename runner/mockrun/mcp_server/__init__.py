"""`mockrun mcp`: the engine, for agents. Only `server` needs the SDK."""
