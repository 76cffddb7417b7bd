"""Balancing, planning a swing-up, and tracking it."""
