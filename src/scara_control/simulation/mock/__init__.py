"""Mock hardware: the simulated arm with the rules, behaviour and faults of real drivers."""
