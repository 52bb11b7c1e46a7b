"""`mockrun mcp`: the engine, for agents. Only `tools` needs the SDK."""
