"""The equations of the cart and its pendulums, and their URDF."""
