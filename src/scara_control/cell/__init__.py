"""The cell around the arm: obstacles, the collision check, and free routes."""
