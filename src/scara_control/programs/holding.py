"""What the arm holds from one program to the next."""

import dataclasses
import itertools

from scara_control.model.load import Load
from scara_control.model.shapes import NOTHING, Carried
from scara_control.programs.program import Program


class HeldShapes:
    """Remembers the shapes of the tool and the part, for programs and poses that state none.

    A program may be stopped anywhere. The load that the controller reports tells how far it came.
    """

    def __init__(self) -> None:
        self._at_start = NOTHING
        self._by_load: dict[Load, Carried] = {}

    def current(self, load: Load) -> Carried:
        return self._by_load.get(load, self._at_start)

    def applied_to(self, program: Program, load: Load) -> Program:
        """Return ``program`` as it is for an arm that carries ``load``."""
        held = self.current(load)
        if held == NOTHING:
            return program
        steps = (dataclasses.replace(s, carried=s.carried.after(held)) for s in program.steps)
        at_end = program.carried_at_end.after(held)
        return dataclasses.replace(program, steps=tuple(steps), carried_at_end=at_end)

    def remember(self, program: Program, load: Load) -> None:
        """Take note of a program from `applied_to`, which starts now with ``load``."""
        self._at_start, self._by_load = program.steps[0].carried, {}
        later = itertools.chain(
            (step.carried for step in program.steps[1:]), [program.carried_at_end]
        )
        for step, carried in zip(program.steps, later, strict=True):
            load = next((event.assumed for event in reversed(step.events) if event.assumed), load)
            self._by_load[load] = carried
