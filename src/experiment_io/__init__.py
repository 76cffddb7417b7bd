"""What goes into and comes out of an experiment: settings, tables, logs, reports and errors."""

from experiment_io.errors import (
    InputError,
    LimitError,
    RefusedError,
    RunFaultError,
    ScaraControlError,
)

__all__ = ["InputError", "LimitError", "RefusedError", "RunFaultError", "ScaraControlError"]
