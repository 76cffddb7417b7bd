"""The operator's page: jog, teach and run (docs/pendant.md)."""

DEFAULT_PORT, DEFAULT_POINTS = 8090, "points.yaml"
