"""The topics by which goals and operators' commands come, and results go."""

PROGRAM_TOPIC, POSE_TOPIC = "program", "goal_pose"
NEW_PROGRAM_TOPIC, NEW_POSE_TOPIC = "new_program", "new_goal_pose"
"""Goals on these take over from the running one, without a stop."""

GOAL_TOPIC, CANCEL_TOPIC, OVERRIDE_TOPIC = "goal_status", "cancel_goal", "speed_override"

PROGRESS_TOPIC, SIGNALS_TOPIC = "goal_progress", "signals"

JOG_TOPIC, JOG_JOINTS_TOPIC, JOG_TOUCH_TOPIC = "jog", "jog_joints", "jog_touch"
JOG_STATUS_TOPIC, KEEP_MOVING_TOPIC = "jog_status", "keep_moving"

TOOL_HEADING_FRAME = "tool_heading"
"""A jog's name for the level axes that turn with the tool link's yaw."""

EVENTS_DONE_TOPIC = "events_done"
"""The controller says of each event, as it happens, its motion, its number and its outputs."""

OUTPUTS_SET_TOPIC = "outputs_set"
"""The planner sends each such message back, once it has published the outputs in it."""

RECOVER_TOPIC, STOPPED_AT_TOPIC = "recover", "stopped_at"

GOAL_PREFIX = "# goal: "
"""A program that starts with this comment has the rest of that line as its goal's name."""

APPROACH_LINE, STEPWISE_LINE = "# approach\n", "# stepwise\n"
"""These may follow that line, in this order. A stepwise goal then waits for the topics below."""

STEP_TOPIC, CONTINUE_TOPIC = "step_goal", "continue_goal"
