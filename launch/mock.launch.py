"""hardware.launch.py on ros2_control's mock hardware, for any robot. Nothing real moves."""

from launch import Action, LaunchDescription
from launch.actions import IncludeLaunchDescription

from experiment_io.shipped import shipped
from plant_ros import launching
from scara_control.cli.launch_options import LaunchOptions
from scara_control.ros.mock_hardware import CONTROLLERS, mock_controllers, mock_description

OPTIONS = LaunchOptions("approach")


def generate_launch_description() -> LaunchDescription:
    arguments = OPTIONS.arguments(program="course", approach="true")
    return launching.describe(start, "scara", arguments, hardware=True)


def start(launch: launching.GraphLaunch) -> list[Action]:
    robot, mock = OPTIONS.experiment(launch.values).robot, f"{launch.namespace}/mock"
    parameters = launching.write_yaml("controllers.yaml", mock_controllers(robot))
    driver = {
        "driver": "trajectory",
        "states": f"{mock}/joint_states",
        "commands": f"{mock}/joint_trajectory_controller/joint_trajectory",
    }
    return [
        IncludeLaunchDescription(
            str(shipped("launch/hardware.launch.py")), launch_arguments=driver.items()
        ),
        launch.state_publisher(mock_description(robot), namespace=mock),
        launch.node(
            "controller_manager",
            "ros2_control_node",
            "ros2_control",
            namespace=mock,
            parameters=[parameters, {"use_sim_time": launch.is_on("use_sim_time")}],
            # Humble's listens on a private topic.
            remappings=[("~/robot_description", "robot_description")],
        ),
        launch.node(
            "controller_manager",
            "spawner",
            "ros2_control's spawner",
            lasts=False,
            namespace=mock,
            arguments=[*CONTROLLERS, "-c", f"{mock}/controller_manager", "-p", parameters],
        ),
    ]
