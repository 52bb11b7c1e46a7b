"""A package for each family of steps. `language/registry.py` lists them."""
