"""All metadata is here, because a [project] table in pyproject.toml breaks colcon."""

from glob import glob

from setuptools import find_packages, setup

NAME = "scara_control"
SHARED = {
    "config": "*.*",
    "config/programs": "*.yaml",
    "config/drivers": "*.yaml",
    "config/presets": "*.yaml",
    "launch": "*.launch.py",
    "urdf": "*.*",
}
NODES = ("planner", "clik", "controller", "plant", "nodes")
MESSAGES = ("diagnostic", "geometry", "nav", "sensor", "std", "trajectory", "visualization")

setup(
    name=NAME,
    version="0.1.0",
    description="Model-based planning, control and simulation of SCARA arms.",
    maintainer="The scara_control maintainers",
    license="Apache-2.0",
    python_requires=">=3.10",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"experiment_io": ["*.jinja"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *(
            (f"share/{NAME}/{folder}", glob(f"{folder}/{files}"))
            for folder, files in SHARED.items()
        ),
    ],
    install_requires=[
        "beautifulsoup4>=4.10",
        "click>=8.1",
        "jinja2>=3.1",
        "matplotlib>=3.6",
        "numpy>=1.26",
        "pin>=3",
        "pyyaml>=6",
        "rich>=13",
        "scipy>=1.11",
        "sympy>=1.12",
        "xacro>=2.0",
    ],
    extras_require={
        # Community builds of Jazzy, for machines without ROS. Never mix them with an installed ROS.
        "ros": [
            "ros-rclpy[fastrtps]>=7.1.6",
            "ros-std-srvs>=5.3.6",
            *(f"ros-{name}-msgs>=5.3.6" for name in MESSAGES),
        ],
        "fast": ["numba>=0.60"],
        "view": ["pycollada", "viser>=1.1"],
        "bags": ["rosbags>=0.11"],
        # The peers that `make bench` compares with.
        "bench": ["drake", "mujoco", "toppra"],
        "dev": ["colcon-ros", "mypy", "ruff", "types-PyYAML"],
        # The launch_testing plugin crashes the excluded versions of pytest.
        "test": [
            "mcap-ros2-support",
            "playwright",
            "psutil",
            "pytest>=7.4,!=8.1.0,<9.1",
            "pytest-xdist",
            "shapely>=2",
        ],
    },
    entry_points={
        "console_scripts": [
            "scara = scara_control.cli:main",
            *(f"scara_{node} = scara_control.ros.executables:{node}" for node in NODES),
            "cart-pendulum = cart_pendulum_sim.cli:main",
            "cart_pendulum_controller = cart_pendulum_sim.nodes.executables:controller",
            "cart_pendulum_plant = cart_pendulum_sim.nodes.executables:plant",
            "horseshoe = horseshoe_sim.cli:main",
            "horseshoe_plant = horseshoe_sim.nodes.executables:plant",
        ],
    },
    zip_safe=False,
)
