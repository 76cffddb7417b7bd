"""Many closed-loop runs of one motion, each with its own load, plant and gains."""
