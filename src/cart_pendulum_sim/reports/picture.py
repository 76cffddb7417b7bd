"""One state of the cart as pixels."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from cart_pendulum_sim.model.urdf import cart_size
from cart_pendulum_sim.settings import Cart, Vector
from experiment_io.charts import BLUE, ORANGE

RAIL_COLOR, CART_COLOR = "#aab1bb", "#566273"

_WIDTH, _HEIGHT, _BOB_RADIUS = 640, 320, 8


def draw_cart(cart: Cart, q: Vector) -> NDArray[np.uint8]:
    """Return rows of red, green and blue, in which the whole rail and both swings fit."""
    reach = 1.1 * max(cart.lengths)
    scale = min(_WIDTH / (cart.rail + reach), _HEIGHT / reach) / 2
    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    pen, half = ImageDraw.Draw(image), cart_size(cart) / 2

    def at(x: float, z: float) -> tuple[float, float]:
        return _WIDTH / 2 + scale * x, _HEIGHT / 2 - scale * z

    pen.line([at(-cart.rail - half, 0), at(cart.rail + half, 0)], RAIL_COLOR, 4)
    pen.rectangle([at(q[0] - half, half / 2), at(q[0] + half, -half / 2)], CART_COLOR)
    for angle, length, color in zip(q[1:], cart.lengths, (BLUE, ORANGE), strict=True):
        x, y = at(q[0] - length * math.sin(angle), length * math.cos(angle))
        pen.line([at(q[0], 0), (x, y)], color, 4)
        pen.ellipse([x - _BOB_RADIUS, y - _BOB_RADIUS, x + _BOB_RADIUS, y + _BOB_RADIUS], color)
    return np.array(image)
