"""The shoe, the stake, their contacts and the equations of motion."""
