"""Compile plain Python loops to machine code, for one run or for several side by side."""
