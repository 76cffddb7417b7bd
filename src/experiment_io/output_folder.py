"""A folder of results, in which only files that we wrote are ever replaced or removed.

A hidden manifest lists those files with their checksums, so a file that the user has edited since
counts as the user's.
"""

import hashlib
import itertools
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.interrupts import deferred_interrupts
from experiment_io.progress import log_notes

MANIFEST_NAME, MANIFEST_FORMAT = ".written.json", 1
SUMMARY_NAME, REPORT_NAME = "summary.json", "report.html"

# These are inputs of later commands, and stay true whatever else is written beside them.
_NEVER_STALE = {"program.yaml", "robot.yaml", "tuned.yaml"}
# The files of one command are written within this time.
_WRITING_SECONDS = 10.0
# Version 0.1.0 wrote no manifest. Its files are known by how they begin.
_BEGINNINGS = {
    SUMMARY_NAME: rb'\{\n  "format": 1,\n  "(program|robot|ranking|task|ringer|throws)":',
    REPORT_NAME: rb"<!DOCTYPE html>.*</title>\n<style>\n  body \{[^}]*color: #1c2430",
    "view.json": rb'\{"format": 1, "title": ',
    "plan.csv": rb"t,x,y,z,yaw,vx,vy,vz,vyaw,ax,ay,az,ayaw,",
    "log.csv": rb"t,(x_d,y_d,z_d,yaw_d,|x,theta1,theta2,v,omega1,|x,y,theta,vx,vy,omega\n)",
    "errors.csv": rb"t,error\.",
    "runs.csv": rb"run,seed,payload_kg,|angle,spin,",
    "worst.yaml": rb"# Run \d+ of a sweep\.",
    "tuned.yaml": rb"# From `scara tune`, ",
    "robot.yaml": rb"# Written by `scara identify` from ",
    "program.yaml": rb"# Written by `scara excite`\. Log a run",
    "workspace.png": rb"\x89PNG.*Matplotlib",
    "bag/metadata.yaml": rb"rosbag2_bagfile_information:.*path: bag\.mcap",
    "bag/bag.mcap": rb"\x89MCAP",
}


class OutputFolder:
    """``inputs`` are the files and folders that the results are made from, which are kept."""

    def __init__(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        self.path, self._inputs = path, {Path(os.path.realpath(file)) for file in inputs}

    def check(self, names: Iterable[str]) -> None:
        """Refuse unless files of these names can be written here. Leaves nothing behind."""
        with self._explaining_errors():
            nearest = next(p for p in (self.path, *self.path.absolute().parents) if p.exists())
            tempfile.TemporaryFile(dir=nearest).close()
            self._check_free(names, self._our_files())

    @contextmanager
    def writing(self, *, adding: bool = False) -> Iterator[Path]:
        """Yield a place to write files, which come into the folder once all are complete.

        They take the place of all earlier results, unless they are ``adding`` to those.
        """
        with self._explaining_errors():
            self.path.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.path, prefix=".writing-") as staging:
                yield Path(staging)
                with deferred_interrupts():
                    self._move_in(Path(staging), adding)

    def _move_in(self, staging: Path, adding: bool) -> None:
        files = [file for file in staging.rglob("*") if file.is_file()]
        new = {file.relative_to(staging).as_posix(): _checksum(file) for file in files}
        ours = self._our_files()
        self._check_free(new, ours)
        stale = set() if adding else ours.keys() - new.keys() - _NEVER_STALE
        stale = {name for name in stale if not self._is_input(name)}
        for name in self._perhaps_edited(ours):
            if name in stale or new.get(name, ours[name]) != ours[name]:
                self._keep_copy(name)
            elif name not in new:
                # The manifest must not vouch for it.
                del ours[name]
        for name in new:
            (self.path / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(self.path / name)
        for name in stale:
            self._remove(name)
            del ours[name]
        manifest = {"format": MANIFEST_FORMAT, "sha256": ours | new}
        (staging / MANIFEST_NAME).write_text(json.dumps(manifest, indent=2) + "\n")
        (staging / MANIFEST_NAME).replace(self.path / MANIFEST_NAME)

    def _perhaps_edited(self, ours: dict[str, str]) -> list[str]:
        """Without checksums, that is any YAML, and any file that is newer than the others."""
        if self._listed() is not None:
            return []
        times = {name: (self.path / name).stat().st_mtime for name in ours if "/" not in name}
        written = min(times.values(), default=0.0) + _WRITING_SECONDS
        return [name for name, time in times.items() if name.endswith(".yaml") or time > written]

    def _keep_copy(self, name: str) -> None:
        endings = (f".bak{number or ''}" for number in itertools.count())
        copies = (self.path / (name + ending) for ending in endings)
        copy = next(path for path in copies if not os.path.lexists(path))
        shutil.copy2(self.path / name, copy)
        log_notes([f"{self.path / name} may hold your edits, and is kept as {copy.name}"])

    def _remove(self, name: str) -> None:
        file = self.path / name
        file.unlink()
        if file.parent != self.path and not any(file.parent.iterdir()):
            file.parent.rmdir()

    def _check_free(self, names: Iterable[str], ours: dict[str, str]) -> None:
        for name in names:
            file = self.path / name
            taken = file.exists() or file.is_symlink()
            if taken and self._is_input(name):
                cause = "is an input, which the results would replace"
            elif file.is_dir():
                cause = "is a folder, where the results need a file"
            elif taken and name not in ours:
                cause = "would be replaced, but this program did not write it or it was edited"
            elif file.parent != self.path and self._holds_other_files(file.parent, ours):
                file, cause = file.parent, "holds other files, and is needed for the results"
            else:
                continue
            raise InputError(str(file), f"{cause}; move it, or choose another folder")

    def _holds_other_files(self, folder: Path, ours: dict[str, str]) -> bool:
        return folder.exists() and any(
            f"{folder.name}/{file.name}" not in ours for file in folder.iterdir()
        )

    def _is_input(self, name: str) -> bool:
        file = self.path / name
        in_subfolder = file.parent != self.path and file.parent.resolve() in self._inputs
        return in_subfolder or file.resolve() in self._inputs

    def _our_files(self) -> dict[str, str]:
        """Return the checksum of each file that is still as we wrote it."""
        if (listed := self._listed()) is not None:
            present = {name: _checksum(self.path / name) for name in listed if self._has(name)}
            return {
                name: checksum for name, checksum in present.items() if checksum == listed[name]
            }
        known = {name for name in _BEGINNINGS if self._has(name) and self._begins_as_ours(name)}
        if not known & {SUMMARY_NAME, REPORT_NAME}:
            # Only `scara excite` wrote neither. Any other file on its own is the user's copy.
            known &= {"program.yaml"}
        return {name: _checksum(self.path / name) for name in known}

    def _listed(self) -> dict[str, str] | None:
        """Return the manifest's checksums, or None without a manifest that can be read."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            listed = dict(json.loads((self.path / MANIFEST_NAME).read_bytes())["sha256"])
            return {str(name): checksum for name, checksum in listed.items()}
        return None

    def _has(self, name: str) -> bool:
        """Whether this is a plain file inside the folder, and not a way out of it."""
        file = self.path / name
        is_relative = not Path(name).is_absolute()
        return is_relative and file.is_file() and file.resolve() == self.path.resolve() / name

    def _begins_as_ours(self, name: str) -> bool:
        with (self.path / name).open("rb") as file:
            return bool(re.match(_BEGINNINGS[name], file.read(4096), re.DOTALL))

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"cannot write the results here: {error.strerror}"
            raise InputError(str(self.path), cause) from None


def _checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
