"""`mockrun falsify`: which faults a scenario would miss."""
