"""The parts of the offline benchmarks."""
