"""Iterative learning control: from the log of a run to a better command (docs/learning.md)."""
