"""Make the virtual environment that the Makefile uses, from the pins in requirements.txt.

Usage: make_venv.py FOLDER makes it, and make_venv.py FOLDER EXTRAS adds to it.
"""

import platform
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST, NEWEST_WITH_ROS = (3, 10), (3, 14)


def why_no_ros(system: str, machine: str, version: tuple[int, int]) -> str:
    """Return the reason that the ROS wheels cannot be installed, or "" if they can."""
    if (system, machine) != ("Linux", "x86_64"):
        return f"The ROS 2 wheels exist only for x86-64 Linux, and this is {machine} {system}."
    if version > NEWEST_WITH_ROS:
        return "The ROS 2 wheels end at Python {}.{}, and this is {}.{}.".format(
            *NEWEST_WITH_ROS, *version
        )
    return ""


def create(folder: Path) -> None:
    if sys.version_info < OLDEST:
        sys.exit("This needs Python 3.10 or later. Choose one with: make PYTHON=python3.12 ...")
    print(f"Making {folder}, which takes about a minute the first time ...", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", folder]):
        sys.exit("Python could not make a virtual environment. On Ubuntu, install python3-venv.")
    # colcon would otherwise search it for packages.
    (folder / "COLCON_IGNORE").touch()
    reason = why_no_ros(platform.system(), platform.machine(), sys.version_info[:2])
    install(folder, "" if reason else "[ros]")
    if reason:
        (folder / ".without-ros").write_text(reason + "\n")


def install(folder: Path, extras: str) -> None:
    pip = [str(folder / "bin/python"), "-m", "pip", "install", "--quiet"]
    pins = ["--constraint", str(ROOT / "requirements.txt")]
    if subprocess.call([*pip, *pins, "--editable", f"{ROOT}{extras}"]):
        sys.exit("pip could not install the packages; its reason is above.")


if __name__ == "__main__":
    if sys.argv[2:]:
        print(f"Adding the extras {sys.argv[2]} ...", flush=True)
        install(Path(sys.argv[1]), f"[{sys.argv[2]}]")
    else:
        create(Path(sys.argv[1]))
