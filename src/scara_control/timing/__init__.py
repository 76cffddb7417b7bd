"""From a path to checked setpoints in time: trapezoids, S-curves and the fastest timing."""
