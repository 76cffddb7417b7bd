"""Fit the parameters in which a mechanism is linear to logs of its positions and efforts."""
