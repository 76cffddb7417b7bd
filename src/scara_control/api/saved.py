"""Read saved results again, whichever command made them."""

from experiment_io.errors import InputError
from experiment_io.result import Result, read_summary
from experiment_io.text import user_path
from scara_control.api.calibration import Calibration
from scara_control.api.comparison import Comparison
from scara_control.api.identification import Identification
from scara_control.api.keywords import File
from scara_control.api.learning import Learning
from scara_control.api.resonance import Resonances
from scara_control.api.results import PlanResult, RunResult
from scara_control.api.sweeps import SweepResult
from scara_control.api.tuning import Tuning


def load_result(folder: File) -> Result:
    """Read a folder that ``save`` or a command's ``--out`` wrote, as the kind of result it holds.

    Where the kind is known, as in ``RunResult.load(folder)``, that class does the same.
    """
    summary = read_summary(user_path(folder))
    motion = RunResult if "fault" in summary else PlanResult
    for kind in (
        motion,
        Comparison,
        SweepResult,
        Tuning,
        Identification,
        Calibration,
        Resonances,
        Learning,
    ):
        if kind.SUMMARY_KEY in summary:
            return kind.load(folder)
    raise InputError(str(folder), "holds no results of a SCARA's motion")
