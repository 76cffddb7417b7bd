"""When the tool passes the points at which a move sets outputs on its way."""

import itertools

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.model.kinematics import tool_poses
from scara_control.model.load import Event
from scara_control.model.path_kinematics import with_tool
from scara_control.model.trajectory import Trajectory
from scara_control.timing.plan import Plan


def with_triggers(plan: Plan, joints: Trajectory) -> tuple[Event, ...]:
    """Return the plan's events and those of its triggers, in the order of their times."""
    route, events = plan.path.route, list(plan.events)
    if not any(step.triggers for step in plan.program.steps):
        return plan.events
    for _, group in itertools.groupby(range(len(route)), lambda index: id(route.moves[index].step)):
        moves = list(group)
        step, span = route.moves[moves[0]].step, [plan.segments[i] for i in moves]
        first, last = np.searchsorted(joints.time, (span[0].start - 1e-9, span[-1].end - 1e-9))
        rows = joints[first : last + 1]
        poses = tool_poses(with_tool(route.robot.geometry, step.tool), rows.position)
        way = np.cumsum(
            np.linalg.norm(np.diff(poses[:, :3], axis=0, prepend=poses[:1, :3]), axis=1)
        )
        for outputs, distance, share, from_end in step.triggers:
            if distance > way[-1] + 1e-6:
                length = plan.units.length.text
                cause = (
                    f"the move is {length(way[-1], 4)} long, so it has no point {length(distance)}"
                )
                raise RefusedError(
                    f"{step.place}: {cause} from its {'end' if from_end else 'start'}"
                )
            along = distance + share * way[-1]
            row = np.abs(way - (way[-1] - along if from_end else along)).argmin()
            events.append(Event(float(rows.time[row]), outputs=outputs))
    return tuple(sorted(events, key=lambda event: event.time))
