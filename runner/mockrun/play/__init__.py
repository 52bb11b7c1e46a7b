"""One scenario: its set-up, steps, verdict and artifacts."""
