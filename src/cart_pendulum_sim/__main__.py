"""``python -m cart_pendulum_sim`` is the ``cart-pendulum`` command."""

from cart_pendulum_sim.cli import main

main(prog_name="cart-pendulum")
