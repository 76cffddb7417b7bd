"""Find out whether an arm that our efforts hold may be left: by letting go for a moment.

The last effort lifts the slide very gently, and then we fall silent. An arm that its brakes, its
drives' watchdog or its friction holds stays where it is. Any other is caught within a millimetre.
"""

from scara_control.model.kinematics import Vector
from scara_control.model.vectors import gap

HOLD, LET_GO, WATCH, DONE = range(4)

LIFT_ACCELERATION = 0.02
"""In m/s². A watchdog has 0.3 s to act before the slide has risen by `_FURTHEST`."""

# How far, in m or rad, a joint may move in all, and in the second half of the silence.
_FURTHEST, _CREEP = 1e-3, 1e-4
_SETTLING_NS, _SILENCE_NS, _RETRY_NS = 500_000_000, 800_000_000, 10_000_000_000


class Handover:
    """``failures`` counts the times that the arm had to be caught."""

    def __init__(self, now_ns: int) -> None:
        self.phase, self.failures = HOLD, 0
        self._due_ns = now_ns + _SETTLING_NS
        self._start: Vector = ()
        self._middle: Vector = ()

    def hurry(self) -> None:
        """Try again at once, if an attempt has failed."""
        if self.phase == HOLD and self.failures:
            self._due_ns = 0

    def update(self, now_ns: int, q: Vector) -> int:
        """Return what to do in the tick in which the arm is at ``q``."""
        if self.phase == HOLD and now_ns >= self._due_ns:
            self.phase, self._due_ns, self._start = LET_GO, now_ns + _SILENCE_NS, q
            self._middle = q
        elif self.phase in (LET_GO, WATCH):
            self.phase, is_over = WATCH, now_ns >= self._due_ns
            if now_ns <= self._due_ns - _SILENCE_NS // 2:
                self._middle = q
            if gap(q, self._start) > _FURTHEST or (is_over and gap(q, self._middle) > _CREEP):
                self.phase, self._due_ns = HOLD, now_ns + _RETRY_NS
                self.failures += 1
            elif is_over:
                self.phase = DONE
        return self.phase
