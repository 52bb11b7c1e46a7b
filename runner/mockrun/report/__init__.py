"""Results in each format. Reports know results, never step kinds."""
