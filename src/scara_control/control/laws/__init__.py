"""The control laws. Each module here is one, and is found by its name (docs/control.md)."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from scara_control.control.law import Law

LAW_NAMES = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))
WITH_INTEGRAL = "computed-torque+integral"
VARIANT_NAMES = tuple(sorted((*LAW_NAMES, WITH_INTEGRAL)))


def find_law(name: str) -> "Law":
    return cast("Law", importlib.import_module(f"{__name__}.{name.replace('-', '_')}").LAW)
