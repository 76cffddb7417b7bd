"""What a run's log says of the controller: what it saw, sent and estimated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from scara_control.execution.log import RunLog
from scara_control.model.kinematics import Array
from scara_control.model.robot import Robot

_UNITS = {"payload": "kg", "slide_friction": "N"}


def with_controller(
    log: RunLog,
    robot: Robot,
    law: str,
    measured: Array,
    commanded: Array,
    estimates: Mapping[str, Array],
    warnings: Sequence[str] = (),
) -> RunLog:
    """Add to a log of the plant's truth. The arrays have its rows, and columns in role order.

    Measured positions and commanded efforts get columns only where they differ from the truth.
    """
    size = len(robot.role_names)
    columns: dict[str, Array] = {}
    seen = {"q_meas": measured[:, :size], "tau_cmd": commanded[:, :size]}
    if not all(map(np.array_equal, seen.values(), (log.position, log.effort))):
        for prefix, values in seen.items():
            columns |= {f"{prefix}.{robot.joints[j].name}": values[:, j] for j in robot.chain_order}
    columns |= {f"estimate.{name}": values for name, values in estimates.items()}
    last = {name: float(values[-1]) for name, values in estimates.items()}
    facts = {"Controller": law}
    if last:
        facts["Estimates"] = "at the end, " + ", ".join(
            f"{name.replace('_', ' ')} {value:.2f} {_UNITS.get(name, '')}".strip()
            for name, value in last.items()
        )
    facts |= {f"Warning {number}": text for number, text in enumerate(warnings, start=1)}
    figures = {"controller": law, "estimates": last, "gain_warnings": list(warnings)}
    return replace(
        log, columns=log.columns | columns, figures=log.figures | figures, facts=log.facts | facts
    )
