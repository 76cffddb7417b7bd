"""What talks to running nodes."""
