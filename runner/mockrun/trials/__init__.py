"""Playing a scenario to learn from it: observed, and perhaps with a fault put in."""
