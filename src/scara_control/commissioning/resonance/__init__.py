"""Find the frequencies at which an arm rings, and its stiffness (docs/ringing.md)."""
