"""Random numbers that are a function of a seed and a count, the same compiled and interpreted.

No product reaches 2⁶³, so Python's integers and the machine's agree.
"""

_MASK = 0xFFFFFFFF
# The standard deviation of the sum of four bytes.
_SPREAD = ((256**2 - 1) / 3) ** 0.5


def scramble(x: int) -> int:
    """Map 32 bits to 32 others, one to one, so that each depends on all."""
    x = ((x ^ (x >> 16)) * 0x21F0AAAD) & _MASK
    x = ((x ^ (x >> 15)) * 0x735A2D97) & _MASK
    return x ^ (x >> 15)


def draw(seed: int, count: int) -> int:
    """Return the key from which `uniform` and `normal` make the numbers of one tick."""
    return scramble(scramble(count & _MASK) ^ scramble(seed ^ 0x5BD1E995))


def uniform(key: int, channel: int) -> float:
    """Return a number from 0 up to 1."""
    return scramble((key + channel) & _MASK) / 4294967296.0


def normal(key: int, channel: int) -> float:
    """Return a bell-shaped number with mean 0 and variance 1, which never exceeds 3.5."""
    x = scramble((key + channel) & _MASK)
    return ((x & 255) + (x >> 8 & 255) + (x >> 16 & 255) + (x >> 24) - 510) / _SPREAD
