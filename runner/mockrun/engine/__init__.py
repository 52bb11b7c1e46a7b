"""Selection, workers, and one scenario's run and teardown."""
