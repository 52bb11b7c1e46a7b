"""The steps: one table, and a module for each family."""
