"""Starting programs, and ending all that they started."""
