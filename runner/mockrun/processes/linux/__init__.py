"""Starting a confined program on Linux, and tracing it. All of this runs in the keeper."""
