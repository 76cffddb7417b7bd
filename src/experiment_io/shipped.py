"""Where the shipped URDFs, programs and settings are."""

from pathlib import Path

from experiment_io.errors import ScaraControlError


def shipped(relative: str) -> Path:
    """Return the path of a shipped file or folder, such as ``config/scara.yaml``.

    A checkout keeps them beside ``src``; pip and colcon put them in ``share/scara_control``
    under the installation's prefix.
    """
    here = Path(__file__).resolve()
    for root in (here.parents[2], *(prefix / "share/scara_control" for prefix in here.parents)):
        if (root / "package.xml").is_file() and (root / relative).exists():
            return root / relative
    raise ScaraControlError(f"the installation at {here.parents[1]} lacks the file {relative}")
