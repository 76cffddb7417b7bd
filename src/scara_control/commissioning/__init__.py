"""Finding the numbers of a real arm from its motion."""
