"""Which driver the simulated arm stands in for, and what goes wrong with it."""

from dataclasses import dataclass

from experiment_io.settings import setting

JOINT_STATE, FORWARD_COMMAND, SERVO = "joint_state", "forward_command", "servo"

FEEDBACK_FAULTS = ("none", "silent", "frozen", "repeated", "not_finite", "jump")
SERVO_FAULTS = ("ignore", "stall", "lag", "abort")


@dataclass(frozen=True)
class MockSettings:
    mode: str = setting(
        JOINT_STATE,
        "What it takes: efforts by name, efforts in the order of 'joints', or trajectories",
        choices=(JOINT_STATE, FORWARD_COMMAND, SERVO),
    )
    feedback_rate: float | None = setting(
        None, "States per second on joint_feedback; one per tick if unset", minimum=10
    )
    feedback_velocity: str = setting(
        "measured",
        "What the velocity field holds",
        choices=("measured", "not_finite", "empty", "zero"),
    )
    wrap: bool = setting(False, "Report each continuous joint within ±π")
    motor_positions: bool = setting(False, "Speak of the motors, through the robot's gear ratios")
    zero_stamps: bool = setting(False, "Leave the stamps of joint_feedback at 0")
    shuffle: bool = setting(False, "Put the joints in another order in each state")
    extra_joints: tuple[str, ...] = setting((), "Other joints in each state, such as a gripper's")
    servo_delay: float = setting(
        0.0, "How long a position takes to reach the servo, in s", minimum=0, maximum=1
    )
    servo_lag: float = setting(
        0.0, "The time constant with which the servo follows, in s", minimum=0, maximum=1
    )
    open_loop: bool = setting(False, "Start a trajectory from the last command, not from the arm")
    blend: bool = setting(False, "Join a new trajectory to the running one, as Rolling does")
    feed_forward: bool = setting(
        False, "Follow trajectories by a PD loop on efforts, which adds each point's effort"
    )
    action: bool = setting(True, "Offer follow_joint_trajectory, where control_msgs is installed")


@dataclass(frozen=True)
class FaultSettings:
    fault: str = setting(
        "none", "What goes wrong from now on", choices=FEEDBACK_FAULTS + SERVO_FAULTS
    )
