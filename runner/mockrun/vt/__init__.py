"""Terminal logic without I/O."""
