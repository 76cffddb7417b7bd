"""What a command leaves behind when it refuses a motion that would collide."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from experiment_io.errors import InputError, RefusedError


@contextmanager
def showing_collisions(out: Path) -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        from experiment_io.output_folder import REPORT_NAME
        from scara_control.api.collision import CollisionReport
        from scara_control.cell.check import CollisionError

        # A folder that cannot take the report must not hide the refusal.
        with suppress(InputError):
            if isinstance(error, CollisionError):
                report = CollisionReport.of(error).save(out) / REPORT_NAME
                error.args = (f"{error}; {report} shows the place",)
        raise
