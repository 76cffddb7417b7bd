"""From task setpoints to joint setpoints, and from those to efforts."""
