"""From YAML, through the schema, to scenarios."""
