"""What the nodes send each other."""
