"""`mockrun fuzz`: using a program as a hasty person would, and writing each fault as a scenario."""
