"""JointState to and from its serialised form, for the topics that run at every tick.

Building a message object costs rclpy several times what the control law does. In plain CDR, which
is the same under every middleware, one `struct` call reads or writes the whole message, as long as
its names stay the same. Subscribe with ``raw=True``, and publish the bytes.
"""

import struct
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

Vector = tuple[float, ...]

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"
_HEAD = len(_LITTLE_ENDIAN_CDR)
_MOST_LAYOUTS = 16


class JointValues(NamedTuple):
    """A field is None unless the message has it for all the wanted joints."""

    stamp_ns: int
    position: Vector | None
    velocity: Vector | None
    effort: Vector | None


class JointEncoder:
    """Writes sensor_msgs/JointState for the joints ``names``."""

    def __init__(self, names: Sequence[str]) -> None:
        self._texts = _text("") + struct.pack("<I", len(names)) + b"".join(map(_text, names))
        self._shape: tuple[int, int, int] | None = None

    def encode(
        self,
        stamp_ns: int,
        position: Sequence[float] = (),
        velocity: Sequence[float] = (),
        effort: Sequence[float] = (),
    ) -> bytes:
        shape = len(position), len(velocity), len(effort)
        if shape != self._shape:
            self._shape = shape
            fields = _fields(8 + len(self._texts), shape)
            self._pack = struct.Struct(f"<{_HEAD}siI{len(self._texts)}s{fields}").pack
        return self._pack(
            _LITTLE_ENDIAN_CDR,
            *divmod(stamp_ns, 1_000_000_000),
            self._texts,
            *(shape[0], *position, shape[1], *velocity, shape[2], *effort),
        )


class _Layout(NamedTuple):
    unpack: Callable[[bytes], tuple[Any, ...]]
    # What must be the same for a message to have this layout: its texts and its lengths.
    constants: Callable[[tuple[Any, ...]], Any]
    expected: Any
    pickers: tuple[Callable[[tuple[Any, ...]], Any], ...]


class JointDecoder:
    """Picks the joints ``names`` out of messages that may hold more, in any order."""

    def __init__(self, names: Sequence[str]) -> None:
        self._wanted = list(names)
        self._layouts: dict[int, _Layout] = {}

    def decode(self, data: bytes) -> JointValues:
        layout = self._layouts.get(len(data))
        values = layout.unpack(data) if layout else ()
        if layout is None or layout.constants(values) != layout.expected:
            try:
                layout = self._learn(data)
            except struct.error:
                return JointValues(0, None, None, None)
            values = layout.unpack(data)
        position, velocity, effort = layout.pickers
        stamp_ns = values[1] * 1_000_000_000 + values[2]
        return JointValues(stamp_ns, position(values), velocity(values), effort(values))

    def _learn(self, data: bytes) -> _Layout:
        order, offset = "<" if data[1:2] == b"\1" else ">", _HEAD + 8
        # The padding after a text may hold anything, so it is skipped and not compared.
        form = f"{order}2s2xiI"

        def take() -> int:
            nonlocal offset, form
            form += f"{-offset % 4}xI"
            offset += -offset % 4 + 4
            return int(struct.unpack_from(f"{order}I", data, offset - 4)[0])

        def take_text() -> str:
            nonlocal offset, form
            length = take()
            form += f"{length}s"
            offset += length
            return data[offset - length : offset - 1].decode(errors="replace")

        take_text()  # The frame_id, which says nothing about joints.
        names = [take_text() for _ in range(take())]
        index = 6 + 2 * len(names)
        fixed, pickers = [0, *range(3, index)], []
        for _ in range(3):
            count = take()
            padding = (_HEAD - offset) % 8 if count else 0
            form += f"{padding}x{count}d"
            offset += padding + 8 * count
            fixed.append(index)
            pickers.append(self._picker(names, index + 1) if count == len(names) else _nothing)
            index += 1 + count
        unpack, constants = struct.Struct(form).unpack_from, itemgetter(*fixed)
        layout = _Layout(unpack, constants, constants(unpack(data)), tuple(pickers))
        if len(self._layouts) >= _MOST_LAYOUTS:
            self._layouts.clear()
        self._layouts[len(data)] = layout
        return layout

    def _picker(self, names: list[str], first: int) -> Callable[[tuple[Any, ...]], Any]:
        if not set(self._wanted) <= set(names):
            return _nothing
        places = [first + names.index(name) for name in self._wanted]
        return (
            itemgetter(*places) if len(places) > 1 else itemgetter(slice(places[0], places[0] + 1))
        )


def _nothing(_: object) -> None:
    return None


def _text(text: str) -> bytes:
    encoded = text.encode() + b"\0"
    return struct.pack("<I", len(encoded)) + encoded + bytes(-len(encoded) % 4)


def _fields(offset: int, counts: Sequence[int]) -> str:
    """Return the format of sequences of doubles, which are aligned to 8 bytes unless empty."""
    form = ""
    for count in counts:
        padding = -(offset + 4) % 8 if count else 0
        form += f"I{padding}x{count}d"
        offset += 4 + padding + 8 * count
    return form
