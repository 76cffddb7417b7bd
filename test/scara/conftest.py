import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from scara_control.control.estimation import observe, observer_time_constant
from scara_control.control.laws import make_law
from scara_control.control.model_builder import ModelBuilder
from scara_control.description.loading import load_robot
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.model.kinematics import REST
from scara_control.programs.loading import load_program
from scara_control.settings.robot import RobotSettings


@pytest.fixture(scope="session")
def course():
    return Experiment.load()


@pytest.fixture(scope="session")
def robot(course):
    return course.robot


@pytest.fixture(scope="session")
def course_motion(course):
    return prepare_motion(course, load_program("course"))


@pytest.fixture(scope="session")
def scara(python, command):
    """Run the ``scara`` command: in this process, unless it uses ROS or an ``env``."""

    def run(*words, **options):
        apart = words[0] in ("run", "goal", "tell", "view") or options.keys() - {"status", "cwd"}
        return (python if apart else command)("scara_control", *words, **options)

    return run


@pytest.fixture(scope="session")
def program_text():
    """Return the YAML of a program from rows of t, x, y, z and yaw. Row i is on line i + 2."""

    def write(*rows, **options):
        points = "".join("  - {{t: {}, x: {}, y: {}, z: {}, yaw: {}}}\n".format(*r) for r in rows)
        return f"waypoints:\n{points}" + "".join(f"{k}: {v}\n" for k, v in options.items())

    return write


@pytest.fixture
def load(tmp_path):
    """Load the text of a URDF, through a robot YAML with the lines ``extra`` if there are any."""

    def read(urdf, extra="", tool=None):
        (tmp_path / "arm.urdf").write_text(urdf)
        (tmp_path / "arm.yaml").write_text(f"urdf: arm.urdf\n{extra}\n")
        return load_robot(
            RobotSettings(str(tmp_path / ("arm.yaml" if extra else "arm.urdf")), tool)
        )

    return read


@pytest.fixture(scope="session")
def course_urdf(root):
    return (root / "urdf/course_scara.urdf").read_text()


@pytest.fixture(scope="session")
def random_urdf():
    """Return a SCARA with the joint ``order``, such as "RRPR", and everything else at random."""

    def write(order, seed, up=(0, 0, 1)):
        rng = np.random.default_rng(seed)

        def numbers(values):
            return " ".join(map(repr, np.asarray(values, float).tolist()))

        def link(name):
            x, y, z = rng.uniform(0.05, 0.1, 3)
            return (
                f'<link name="{name}"><inertial><mass value="{rng.uniform(1, 9)}"/>'
                f'<origin xyz="{numbers(rng.uniform(-0.2, 0.2, 3))}" '
                f'rpy="{numbers(rng.uniform(-1, 1, 3))}"/>'
                f'<inertia ixx="{x}" iyy="{y}" izz="{z}" ixy="0" ixz="0" iyz="0"/>'
                "</inertial></link>"
            )

        parts, parent, frame = [link("base")], "base", Rotation.identity()
        for index, kind in enumerate(order + "F"):
            child = f"link{index}" if kind != "F" else "tip"
            turn = rng.uniform(-1.2, 1.2, 3) if kind != "F" else np.zeros(3)
            frame = frame * Rotation.from_euler("xyz", turn)
            axis = frame.inv().apply(np.multiply(up, rng.choice([-1, 1]) * rng.uniform(0.5, 2)))
            joint_type = {"R": "revolute", "P": "prismatic", "F": "fixed"}[kind]
            parts += [
                link(child),
                f'<joint name="joint{index}" type="{joint_type}"><parent link="{parent}"/>'
                f'<child link="{child}"/><axis xyz="{numbers(axis)}"/>'
                f'<origin xyz="{numbers(rng.uniform(0.1, 0.4, 3))}" rpy="{numbers(turn)}"/>'
                '<limit lower="-7" upper="7" effort="5000" velocity="20"/>'
                f'<dynamics damping="{rng.uniform(0, 2)}"/></joint>',
            ]
            parent = child
        return '<robot name="random">\n' + "\n".join(parts) + "\n</robot>\n"

    return write


class Regulator:
    """A law alone, without the supervisor. Velocities that are not given are estimated."""

    def __init__(self, robot, load, settings, period_ns):
        self._law, self._period = make_law(robot, settings), period_ns / 1e9
        builder = ModelBuilder(robot, load, settings, period_ns)
        self._model, self.warnings = builder.build(load), builder.warnings
        self._memory, self._observed = self._law.start, None

    def step(self, q, v, qd, vd, ad):
        if v is None:
            constant = observer_time_constant(self._period)
            self._observed = observe(*self._observed or (q, REST), q, REST, self._period, constant)
            v = self._observed[1]
        effort, self._memory = self._law.step(self._model, self._memory, q, v, qd, vd, ad)
        return effort

    @property
    def estimates(self):
        values = self._law.estimate(self._model, self._memory)
        return dict(zip(self._law.estimate_names, values, strict=False))


@pytest.fixture(scope="session")
def regulator():
    return Regulator
