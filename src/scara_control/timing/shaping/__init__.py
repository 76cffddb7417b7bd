"""Input shaping: motions that leave an elastic arm without ringing (docs/ringing.md)."""
