"""The words of the SCARA's ``status`` and ``goal_status`` topics."""

MOVING, STOPPING, STOPPED = "moving", "stopping", "stopped"
"""The controller's states beside `plant_ros.status.WAITING` and ``READY``."""

PROGRAM_TOPIC, POSE_TOPIC, GOAL_TOPIC = "program", "goal_pose", "goal_status"
GOAL_PREFIX = "# goal: "
"""A program that starts with this comment has the rest of that line as its goal's name."""

QUEUED, APPROACHING, RUNNING = "queued", "approaching", "running"
DONE, REFUSED, ABORTED = "done", "refused", "aborted"
