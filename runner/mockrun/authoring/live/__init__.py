"""Live sessions, for the agent server and for `mockrun session` alike."""
