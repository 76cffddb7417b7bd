import pytest

import scara_control as scara
from scara_control.programs.program import parse_program


@pytest.fixture(scope="session")
def light():
    return scara.load_robot("light")


@pytest.fixture(scope="session")
def belt():
    return scara.load_robot("belt")


@pytest.fixture(scope="session")
def job():
    """Return a program for the light robot's links, in mm."""

    def write(*moves, head="", start="{x: 380, y: -150, z: 200, yaw: 0}"):
        text = f"units: {{length: mm, angle: deg}}\nstart: {start}\n{head}\nmoves:\n"
        return parse_program(text + "".join(f"  - {move}\n" for move in moves), "job.yaml")

    return write


@pytest.fixture
def robot_file(tmp_path, root):
    """Write the light robot's file with more keys for its joints, and more lines."""

    def write(lines="", **joints):
        text = (root / "config/light_robot.yaml").read_text().replace("..", str(root))
        for name, keys in joints.items():
            text = text.replace(f"{name}:\n    {{", f"{name}:\n    {{{keys}, ")
        (tmp_path / "arm.yaml").write_text(text + lines + "\n")
        return tmp_path / "arm.yaml"

    return write
