"""Choosing scenarios, and spreading them over workers."""
