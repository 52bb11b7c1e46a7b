"""What a step is given: the scope, launching and typing."""
