"""From a program to checked setpoints."""
