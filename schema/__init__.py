"""The JSON Schemas of scenarios and reports."""
