"""`mockrun record`: from one use of a program to a scenario."""
