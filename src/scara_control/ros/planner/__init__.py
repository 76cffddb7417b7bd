"""The planner node, and its goals."""
