"""Find ROS packages, and the files that a description names in them, with or without ROS."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from experiment_io.text import user_path

PATH_VARIABLE = "ROS_PACKAGE_PATH"
# A workspace is this many folders above one of its packages, at most.
_WORKSPACE_HEIGHT = 2


def find_package(name: str, near: Path, search_path: Sequence[Path] = ()) -> Path:
    """Look on the search path, then ask ROS, and then look around the file ``near``."""
    folders = [*search_path, *map(Path, filter(None, os.getenv(PATH_VARIABLE, "").split(":")))]
    if found := _first_named(name, itertools.chain(*map(_packages_under, folders))):
        return found
    with suppress(ImportError, LookupError, OSError, ValueError):
        from ament_index_python.packages import get_package_share_directory

        return Path(get_package_share_directory(name))
    # A mesh in a missing package is sketched. An include fails with this name in its message.
    return _first_named(name, _around(near, name)) or Path("/package-not-found", name)


def find_file(name: str, near: Path, search_path: Sequence[Path] = ()) -> Path:
    """Return the absolute path that ``package://``, ``file://`` or a path in ``near`` means."""
    name, near = name.replace("\\", "/").removeprefix("file://"), near.absolute()
    if not name.startswith("package://"):
        return near.parent / user_path(name)
    package, _, inside = name.removeprefix("package://").partition("/")
    return find_package(package, near, search_path).absolute() / inside


def _around(file: Path, name: str) -> Iterator[Path]:
    parents = list(file.parents)
    for folder in parents:
        yield from (folder, folder / name)
    own = next((n for n, folder in enumerate(parents) if (folder / "package.xml").is_file()), 0)
    # The top of the disk, and the folders in it, are no workspace.
    for folder in parents[own:-2][: _WORKSPACE_HEIGHT + 1]:
        yield from _packages_under(folder)


def _packages_under(folder: Path) -> Iterator[Path]:
    yield folder
    for pattern in ("*/package.xml", "*/*/package.xml", "*/*/*/package.xml"):
        with suppress(OSError):
            yield from (manifest.parent for manifest in sorted(folder.glob(pattern)))


def _first_named(name: str, folders: Iterator[Path]) -> Path | None:
    for folder in folders:
        with suppress(OSError):
            if folder.name == name and folder.is_dir():
                return folder
            manifest = (folder / "package.xml").read_text(errors="replace")
            if re.search(rf"<name>\s*{re.escape(name)}\s*</name>", manifest):
                return folder
    return None
