"""Fit link lengths, joint zeros and the tool's offset to touches of points."""
