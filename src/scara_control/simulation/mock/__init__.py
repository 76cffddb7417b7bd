"""The simulated arm as a stand-in for real drivers, with their rules, habits and faults."""
