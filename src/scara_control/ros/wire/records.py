"""The points of a serialised trajectory message, as NumPy records.

A record starts at a point's first number, which is aligned to 8 bytes. The length of the
first sequence comes before that, so it is at the end of the previous point's record.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiment_io.errors import InputError
from scara_control.model.trajectory import Trajectory

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"


@dataclass(frozen=True)
class Layout:
    topic: str
    record: np.dtype[Any]
    # The value of each sequence length in a record.
    lengths: dict[str, int]
    rule: str

    @property
    def last_size(self) -> int:
        """The size of a message's last record, which no other point follows."""
        return int(self.record.fields["next"][1])  # type: ignore[index]


def point_record(positions: int, rates: int, *efforts: tuple[str, str]) -> np.dtype[Any]:
    fields: list[Any] = [("position", "<f8", positions)]
    fields += [("velocities", "<u4"), ("velocity", "<f8", rates)]
    fields += [("accelerations", "<u4"), ("acceleration", "<f8", rates)]
    fields += [*efforts, ("sec", "<i4"), ("nanosec", "<u4"), ("next", "<u4")]
    return np.dtype(fields, align=True)


def times(records: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray((records["sec"].astype(np.int64) * 1_000_000_000 + records["nanosec"]) / 1e9)


def blank_records(layout: Layout, points: Trajectory) -> NDArray[Any]:
    records = np.zeros(len(points), layout.record)
    for field, length in layout.lengths.items():
        records[field] = length
    nanoseconds = np.rint(points.time * 1e9).astype(np.int64)
    records["sec"], records["nanosec"] = np.divmod(nanoseconds, 1_000_000_000)
    return records


def pack(
    layout: Layout, stamp_ns: int, frame: str, names: Sequence[str], records: NDArray[Any]
) -> bytes:
    body = bytearray(struct.pack("<iI", *divmod(stamp_ns, 1_000_000_000)))

    def put(length: int) -> None:
        body.extend(bytes(-len(body) % 4) + struct.pack("<I", length))

    def put_text(text: str) -> None:
        encoded = text.encode() + b"\0"
        put(len(encoded))
        body.extend(encoded)

    put_text(frame)
    put(len(names))
    for name in names:
        put_text(name)
    put(len(records))
    if len(records):
        put(layout.lengths["next"])
        body.extend(bytes(-len(body) % 8))
        body.extend(records.tobytes()[: layout.last_size - layout.record.itemsize])
    return _LITTLE_ENDIAN_CDR + body


def unpack(layout: Layout, data: bytes) -> tuple[int, str, list[str], NDArray[Any]]:
    body = memoryview(data)[len(_LITTLE_ENDIAN_CDR) :]
    offset = 8

    def take() -> int:
        nonlocal offset
        offset += -offset % 4 + 4
        return int(struct.unpack_from("<I", body, offset - 4)[0])

    def take_text() -> str:
        nonlocal offset
        length = take()
        offset += length
        return bytes(body[offset - length : offset - 1]).decode(errors="replace")

    if data[:2] != _LITTLE_ENDIAN_CDR[:2]:
        raise InputError(layout.topic, "the message is not little-endian CDR")
    try:
        sec, nanosec = struct.unpack_from("<iI", body)
        frame = take_text()
        names = [take_text() for _ in range(take())]
        count = take()
        first_length = take() if count else layout.lengths["next"]
    except struct.error:
        raise InputError(layout.topic, "the message is cut short") from None

    size = count * layout.record.itemsize
    unfollowed = layout.record.itemsize - layout.last_size
    points = bytes(body[offset + -offset % 8 :][: max(size - unfollowed, 0)])
    if count:
        points += struct.pack("<I", first_length).ljust(unfollowed, b"\0")
    if len(points) == size:
        records = np.frombuffer(points, layout.record)
        if all((records[field] == length).all() for field, length in layout.lengths.items()):
            return sec * 1_000_000_000 + nanosec, frame, names, records
    raise InputError(layout.topic, f"each point must have {layout.rule}")
