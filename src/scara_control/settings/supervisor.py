"""When the supervisor stops the arm, and how."""

from dataclasses import dataclass

from experiment_io.settings import setting


@dataclass(frozen=True)
class SupervisorSettings:
    feedback_timeout: float = setting(
        0.1, "How long feedback may be missing or frozen, in s", minimum=0.04, maximum=10
    )
    # Feedback on a frozen position speeds a free arm up by kd times this, and by more if it is
    # slow. An arm that sticks needs that same feedback to break loose.
    frozen_travel: float = setting(
        0.001,
        "How far the setpoint may move, in m or rad, before positions that stand still are frozen",
        minimum=1e-5,
    )
    # A drive's watchdog may close its brakes after 0.1 s, which a later command would open again.
    max_command_gap: float = setting(
        0.08, "How long a moving arm may go without an effort, in s", minimum=0.02, maximum=10
    )
    event_tolerance: float = setting(
        0.005,
        "How near a torque loop must bring each joint to an event's point, in m or rad",
        minimum=1e-6,
    )
    setpoint_timeout: float = setting(
        2.0, "How long the rest of a motion's setpoints may take to come, in s", minimum=0.1
    )
    max_angle_error: float = setting(
        0.1, "The following error at which a revolute joint trips, in rad", minimum=1e-4
    )
    max_slide_error: float = setting(
        0.05, "The following error at which the slide trips, in m", minimum=1e-5
    )
    # A motion may end exactly on a limit, and a controller that misjudges the load sags past it.
    angle_range_margin: float = setting(
        0.04, "How far a revolute joint may be outside its range, in rad", minimum=0
    )
    slide_range_margin: float = setting(
        0.015, "How far the slide may be outside its range, in m", minimum=0
    )
    overspeed: float = setting(1.25, "The multiple of a speed limit that trips", minimum=1)
    saturation_time: float = setting(
        0.5, "How long an effort may stay at its limit, in s", minimum=0.01
    )
    contact_force: float | None = setting(
        None,
        "The force on the tool that must stop the arm, in N, or 0 for no such stop. Unset, it is "
        "the robot file's, and 0 on a trajectory driver",
        minimum=0,
        maximum=1e6,
    )
    stop_time: float = setting(
        0.1, "The least time from full speed to a stop, in s", minimum=0.02, maximum=5
    )
    ramp_time: float = setting(
        0.25,
        "The least time from full speed to a pause, or back, in s",
        minimum=0.02,
        maximum=5,
    )
    speed_override: float = setting(
        1.0, "The fraction of the planned speed to move at", minimum=0.01, maximum=1
    )
