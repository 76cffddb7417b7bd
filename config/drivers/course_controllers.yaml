# For ros2_control_node, with urdf/course_scara.ros2_control.xacro. Spawn joint_state_broadcaster
# and the one controller that fits the description's interface.
/**/controller_manager:
  ros__parameters:
    update_rate: 1000
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    joint_trajectory_controller:
      type: joint_trajectory_controller/JointTrajectoryController
    effort_controller:
      type: forward_command_controller/ForwardCommandController

# No path tolerance is set, because this controller answers a violation with a dead stop.
/**/joint_trajectory_controller:
  ros__parameters:
    joints: [theta1, theta2, d3, theta4]
    command_interfaces: [position]
    # Add velocity if the hardware measures it. The mock's stays 0.
    state_interfaces: [position]

# This one keeps its last effort for ever, so the hardware needs a timeout of its own.
/**/effort_controller:
  ros__parameters:
    joints: [theta1, theta2, d3, theta4]
    interface_name: effort
