"""How a step is declared, and how its fields are read."""
