"""The controller node, and its outputs."""
