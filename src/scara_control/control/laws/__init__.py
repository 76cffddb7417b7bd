"""The shipped control laws. Each module here is one, and is found by its name (docs/control.md)."""

import importlib
import pkgutil

from experiment_io.errors import InputError, suggest
from scara_control.control.clik_law import make_clik
from scara_control.control.closed_loop_clik import behind_clik
from scara_control.control.law import Law
from scara_control.control.law_file import load_law_file, names_a_file, parse_gains
from scara_control.control.user_law import guard_user_law
from scara_control.model.robot import Robot
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.planning import ClikSettings

LAW_NAMES = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))


def make_law(robot: Robot, settings: ControllerSettings) -> Law:
    """Return the law that the settings name: a shipped one, or the user's file or object."""
    law = _named_law(robot, settings)
    if settings.closed_loop_clik:
        return behind_clik(law, make_clik(robot, ClikSettings(*settings.clik_gains)))
    return law


def _named_law(robot: Robot, settings: ControllerSettings) -> Law:
    gains = parse_gains(settings.law_gains or ())
    if settings.law_object is not None:
        name, source = settings.law, settings.law_object
    elif names_a_file(settings.law):
        name, source = load_law_file(settings.law)
    elif gains:
        law = _shipped_law(settings.law)
        raise InputError("gains", f"{law.name} has only kp, kd and ki, not {', '.join(gains)}")
    else:
        return _shipped_law(settings.law)
    return guard_user_law(name, source, gains, robot, fallback=_shipped_law("computed-torque"))


def _shipped_law(name: str) -> Law:
    if name not in LAW_NAMES:
        hint = suggest(name, LAW_NAMES)
        raise InputError("controller", f"'{name}' is neither a law nor a .py file; {hint}")
    law: Law = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").LAW
    return law._replace(name=name, compiles=True)
