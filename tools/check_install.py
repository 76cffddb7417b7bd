"""Install the package in a new environment, and run its commands away from the checkout.

The base install must plan and simulate, and name the extra that `run` needs. With that extra, each
command must run through its nodes.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
JOBS = (("scara", "course"), ("cart-pendulum", "balance"), ("horseshoe",))
KILTED = ("ros-rclpy[fastrtps]==9.1.2", "ros-sensor-msgs==5.5.1")


class Environment:
    def __init__(self, folder: Path, away: Path) -> None:
        self._bin, self._away = folder.absolute() / "bin", away
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        (folder / "COLCON_IGNORE").touch()

    def pip(self, *arguments: object) -> None:
        command = [self._bin / "python", "-m", "pip", "--disable-pip-version-check", "--quiet"]
        subprocess.run([*command, *map(str, arguments)], check=True, cwd=self._away)

    def expect(self, status: int, program: str, *arguments: str) -> str:
        print(program, *arguments, flush=True)
        command = [self._bin / program, *arguments]
        result = subprocess.run(
            command, capture_output=True, text=True, cwd=self._away, timeout=300
        )
        if result.returncode != status or "Traceback" in result.stderr:
            sys.exit(f"{result.stderr}\nIt ended with {result.returncode}, and not {status}.")
        return result.stderr

    def run_job(self, program: str, *arguments: str) -> None:
        out = Path(tempfile.mkdtemp(dir=self._away))
        self.expect(0, program, *arguments, "--out", str(out))
        if json.loads((out / "summary.json").read_text()).get("fault"):
            sys.exit("Its summary has a fault.")
        if not re.search(
            "<img|<figure data-chart", (out / "report.html").read_text(encoding="utf-8")
        ):
            sys.exit("Its report has no picture.")


def build_wheel(environment: Environment, away: Path) -> Path:
    """Build from the files that git knows, so that no stale build folder gets in."""
    listed = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "-z"]
    for name in subprocess.check_output(listed, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (away / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            (away / "source" / name).write_bytes((ROOT / name).read_bytes())
    environment.pip("wheel", "--no-deps", "--wheel-dir", away, away / "source")
    return next(away.glob("*.whl"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where the environment goes")
    parser.add_argument("--git", action="store_true", help="From a git URL, and not a wheel")
    versions = parser.add_mutually_exclusive_group()
    versions.add_argument("--floors", action="store_true", help="Ubuntu 22.04's libraries")
    versions.add_argument("--kilted", action="store_true", help="Kilted's ROS wheels")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        away = Path(name)
        environment = Environment(options.folder, away)
        url = (
            f"git+file://localhost{ROOT}"
            if options.git
            else build_wheel(environment, away).as_uri()
        )
        pins = () if options.kilted else ("--constraint", ROOT / "requirements.txt")

        environment.pip("install", "--no-compile", *pins, f"scara_control @ {url}")
        environment.run_job("scara", "plan", "course")
        for program, *arguments in JOBS:
            environment.run_job(program, "sim", *arguments)
        if "the extra 'ros'" not in environment.expect(2, "scara", "run", "course"):
            sys.exit("It does not name the extra that it needs.")

        ros = KILTED if options.kilted else ()
        environment.pip("install", "--no-compile", *pins, *ros, f"scara_control[ros] @ {url}")
        if options.floors:
            # Pinocchio's wheels ask for NumPy 2, but work with 1.21, as its apt package does.
            # PyYAML 5.4 has no wheel for Python 3.10, and today's Cython cannot build it.
            environment.pip("install", "wheel")
            floors = "--no-build-isolation", "-r", ROOT / "requirements-floors.txt"
            environment.pip("install", "--no-warn-conflicts", "--no-compile", *floors)
        for program, *arguments in JOBS:
            environment.run_job(program, "run", *arguments, "--lockstep")


if __name__ == "__main__":
    main()
