"""The CLIK with its loop closed on the measured arm, in front of any control law.

The law then follows the CLIK's setpoints, which move until the measured tool is on its path. So an
error that the law leaves, such as the sag under an unknown load, is taken out in the task space.
"""

import functools
from typing import Any, NamedTuple

from scara_control.control.clik_law import Clik, closed_loop_tick
from scara_control.control.law import Law, Model
from scara_control.model.kinematics import REST, Vector
from scara_control.model.vectors import advance, gap, minus

# Further than this from the plan, in m or rad, the arm is blocked or the supervisor has moved its
# setpoint. The CLIK then starts again from the plan, and so cannot wind up.
_LARGEST_CORRECTION = 0.03


class Memory(NamedTuple):
    has_started: bool
    q: Vector
    v: Vector
    law: Any

    @property
    def failure(self) -> str:
        return str(self.law.failure)


@functools.lru_cache(maxsize=32)
def behind_clik(law: Law, clik: Clik) -> Law:
    law_step, law_estimate, law_failed = law.step, law.estimate, law.failed

    def step(
        model: Model, memory: Memory, q: Vector, v: Vector, qd: Vector, vd: Vector, ad: Vector
    ) -> tuple[Vector, Memory]:
        own_q, own_v, h = memory.q, memory.v, model.period
        if not memory.has_started or gap(own_q, qd) > _LARGEST_CORRECTION:
            own_q, own_v = qd, vd
        next_q, next_v = closed_loop_tick(clik, own_q, own_v, q, v, qd, vd, ad, h)
        own_a = advance(REST, minus(next_v, own_v), 1 / h)
        effort, inner = law_step(model, memory.law, q, v, own_q, own_v, own_a)
        return effort, Memory(True, next_q, next_v, inner)

    def estimate(model: Model, memory: Memory) -> Vector:
        return law_estimate(model, memory.law)

    def failed(memory: Memory) -> bool:
        return law_failed(memory.law)

    return law._replace(
        step=step,
        start=Memory(False, REST, REST, law.start),
        estimate=estimate,
        failed=failed,
        name=f"{law.name} behind a closed-loop CLIK",
    )
