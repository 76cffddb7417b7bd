"""Fit the dynamics of an arm to a log of its positions and efforts (docs/identification.md)."""
