"""Help for people who write scenarios."""
