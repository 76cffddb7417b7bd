"""Compile plain Python loops with Numba, where it is installed and pays."""
