"""Stamps as integer nanoseconds, which compare exactly."""

from builtin_interfaces.msg import Time


def to_nanoseconds(stamp: Time) -> int:
    return int(stamp.sec * 1_000_000_000 + stamp.nanosec)


def set_stamp(stamp: Time, nanoseconds: int) -> None:
    stamp.sec, stamp.nanosec = divmod(nanoseconds, 1_000_000_000)


def to_stamp(nanoseconds: int) -> Time:
    set_stamp(stamp := Time(), nanoseconds)
    return stamp
