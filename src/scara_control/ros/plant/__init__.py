"""The plant node, as itself or as a stand-in for a driver."""
