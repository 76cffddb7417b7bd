"""The plant node, as itself or as mock hardware."""
