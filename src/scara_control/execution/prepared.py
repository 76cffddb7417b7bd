"""Plan once: whoever starts the nodes hands the motion that it has checked to those that it starts.

The file is in a folder that only its owner can open, and is found through the environment.
"""

import atexit
import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from scara_control.execution.motion import Motion
from scara_control.model.kinematics import Vector
from scara_control.model.load import Load
from scara_control.programs.program import Program

_VARIABLE = "SCARA_PREPARED_MOTION"
# An arm this near to the motion's start, in m or rad, would be given the same plan.
_SAME_START = 1e-4


@contextmanager
def handing_on(motion: Motion, load: Load) -> Iterator[None]:
    """Processes that are started inside this context find ``motion`` as `prepared_motion`."""
    with tempfile.TemporaryDirectory(prefix="scara-") as folder:
        with Path(folder, "motion").open("wb") as file:
            pickle.dump((motion.plan.program.to_yaml(), load), file)
            pickle.dump(motion, file)
        os.environ[_VARIABLE] = file.name
        try:
            yield
        finally:
            os.environ.pop(_VARIABLE, None)


def hand_on_until_exit(motion: Motion, load: Load) -> None:
    stack = ExitStack()
    stack.enter_context(handing_on(motion, load))
    atexit.register(stack.close)


def prepared_motion(program: Program, load: Load) -> Motion | None:
    """Return the motion that was handed on, if it is of this program with this load."""
    path = Path(os.environ.get(_VARIABLE, ""))
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return pickle.load(file) if pickle.load(file) == (program.to_yaml(), load) else None


def starts_at(motion: Motion, q: Vector) -> bool:
    return all(abs(a - b) <= _SAME_START for a, b in zip(motion.start, q, strict=True))
