"""What the controller node is connected to: the simulated plant, or a driver of real hardware."""

from dataclasses import dataclass

from experiment_io.settings import setting

PLANT, TRAJECTORY, EFFORT = "plant", "trajectory", "effort"


@dataclass(frozen=True)
class DriverSettings:
    driver: str = setting(PLANT, "What takes the commands", choices=(PLANT, TRAJECTORY, EFFORT))
    states: str = setting("joint_feedback", "The JointState topic of the feedback")
    commands: str = setting("joint_commands", "The topic of the commands")
    start_tolerance: float = setting(
        0.002,
        "How far a driven arm may be from a motion's start, in m or rad",
        minimum=1e-5,
        maximum=0.01,
    )
    motor_positions: bool = setting(
        False, "The driver speaks of the motors, so apply the robot's gear ratios and couplings"
    )

    allow_effort: bool = setting(
        False, "Send torques to a driver, which may keep the last one for ever"
    )
    command_joints: tuple[str, ...] | None = setting(
        None, "The joints of an array of efforts; if unset, as the receiving controller says"
    )

    max_lag: float = setting(
        0.15, "How far a trajectory driver may be behind, in s", minimum=0, maximum=2
    )
    goal_tolerance: float = setting(
        0.002, "How near a trajectory driver must bring each joint, in m or rad", minimum=1e-6
    )
    arrival_time: float = setting(
        1.0, "How long a motion waits for the arm to reach a point, in s", minimum=0
    )
    point_spacing: float = setting(
        0.008, "The time between a trajectory's points, in s", minimum=0.001, maximum=0.05
    )
    splices: bool = setting(
        True, "The driver keeps to its clock, so a trajectory can be extended in mid-move"
    )
    splice_lead: float = setting(
        0.15, "How late a trajectory may reach the driver, in s", minimum=0.06, maximum=1
    )
    use_action: bool = setting(True, "Use the FollowJointTrajectory action where there is one")
