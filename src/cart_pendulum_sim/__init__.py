"""Two pendulums side by side on one cart (docs/cart.md).

The public interface is the ``cart-pendulum`` command, the launch file, the topics and the files.
"""

__all__: list[str] = []
