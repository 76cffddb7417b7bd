"""Any object of the user's as a control law, guarded so that its mistakes stop the arm safely."""

import copy
import functools
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from experiment_io.errors import InputError, suggest
from scara_control.control.law import Law, Model
from scara_control.control.law_file import Gain, describe_exception
from scara_control.model.kinematics import Array, Vector
from scara_control.model.robot import Robot
from scara_control.model.vectors import saturate


@dataclass(frozen=True)
class ControlInput:
    """What a control law is told in each tick. The arrays list the joints from base to tool.

    Attributes:
        t: The time since the law started, in s.
        dt: The time for which the efforts will be held, in s.
        q: The measured positions.
        v: The measured velocities, or estimates where the arm reports none.
        q_d: The wanted positions.
        v_d: The wanted velocities.
        a_d: The wanted accelerations, as the mean over the coming tick.
    """

    t: float
    dt: float
    q: Array
    v: Array
    q_d: Array
    v_d: Array
    a_d: Array


class _Running(NamedTuple):
    """One run's own copy of the user's object."""

    instance: Any
    ticks: int


class _Guarded(NamedTuple):
    """The memory of the user's law, or after a ``failure`` that of the fallback."""

    memory: Any
    estimates: Vector
    failure: str = ""


def guard_user_law(
    name: str, source: object, gains: Mapping[str, Gain], robot: Robot, fallback: Law
) -> Law:
    """``source`` is a `Law`, or a class, an object or a function that gives efforts.

    When it raises an exception or returns nonsense, ``fallback`` takes over for the stop.
    """
    if not isinstance(source, Law):
        law = _from_object(name, _with_gains(name, source, gains), robot)
    elif gains:
        raise InputError(name, f"a Law has only the gains kp, kd and ki, not {', '.join(gains)}")
    elif source.compiles:
        return source._replace(name=name)
    else:
        law = source

    def step(model: Model, guarded: _Guarded, *state: Vector) -> tuple[Vector, _Guarded]:
        if not guarded.failure:
            try:
                effort, memory = law.step(model, guarded.memory, *state)
                estimates = _finite(law.estimate(model, memory), len(guarded.estimates), "estimate")
                effort = saturate(_finite(effort, 4, "effort"), model.effort_limits)
                return effort, _Guarded(memory, estimates)
            except (Exception, SystemExit) as error:
                failure = f"the control law {name} failed with {describe_exception(error)}"
                guarded = _Guarded(fallback.start, guarded.estimates, failure)
        effort, memory = fallback.step(model, guarded.memory, *state)
        return effort, guarded._replace(memory=memory)

    return Law(
        step,
        start=_Guarded(law.start, (0.0,) * max(len(law.estimate_names), 1)),
        estimate=lambda _, guarded: guarded.estimates,
        estimate_names=law.estimate_names,
        name=name,
        failed=lambda guarded: bool(guarded.failure),
    )


def _finite(values: Vector, count: int, what: str) -> Vector:
    numbers = tuple(map(float, values))
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise ValueError(f"each {what} must be a finite number, but they are {numbers}")
    return numbers


def _with_gains(name: str, source: Any, gains: Mapping[str, Gain]) -> Any:
    """Gains are a class's or a function's keyword arguments, or an object's attributes."""
    values = {key: np.array(x) if isinstance(x, tuple) else x for key, x in gains.items()}
    is_class, is_function = inspect.isclass(source), inspect.isfunction(source)
    if not (hasattr(source, "effort") or callable(source)):
        raise InputError(name, "a control law needs a method effort(robot, now)")
    if is_class or is_function:
        parameters = list(inspect.signature(source).parameters.values())[2 * is_function :]
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        known = list(values) if takes_any else [parameter.name for parameter in parameters]
    else:
        known = [key for key in dir(source) if key[0] != "_" and key != "effort"]
    for key in values:
        if key not in known:
            hint = suggest(key, known) if known else "it has none"
            raise InputError(name, f"has no gain '{key}'; {hint}")
    try:
        if is_function:
            return functools.partial(source, **values)
        if is_class:
            return copy.deepcopy(source(**values))
        instance = copy.deepcopy(source)
        for key, value in values.items():
            setattr(instance, key, value)
    except Exception as error:
        cause = f"could not be made, or copied for the run: {describe_exception(error)}"
        raise InputError(name, cause) from error
    return instance


def _from_object(name: str, prototype: Any, robot: Robot) -> Law:
    order, names = robot.chain_order, tuple(getattr(prototype, "estimates", ()))
    try:
        inspect.signature(_effort_function(prototype)).bind(robot, None)
    except TypeError as error:
        raise InputError(name, f"must take the arguments (robot, now): {error}") from None

    carrying = functools.lru_cache(16)(robot.carrying)

    def step(model: Model, running: _Running | None, *state: Vector) -> tuple[Vector, _Running]:
        instance, ticks = running or _Running(copy.deepcopy(prototype), 0)
        now = ControlInput(ticks * model.period, model.period, *np.array(state)[:, order])
        given = _effort_function(instance)(carrying(model.payload), now)
        if np.shape(given) != (len(order),):
            raise ValueError(f"it must return {len(order)} efforts, but returned {given!r}")
        effort = np.zeros(4)
        effort[order] = given
        return tuple(effort.tolist()), _Running(instance, ticks + 1)

    def estimate(model: Model, running: _Running) -> Vector:
        return tuple(running.instance.estimates[key] for key in names) or (0.0,)

    return Law(step, None, estimate, names)


def _effort_function(law: Any) -> Callable[[Robot, ControlInput], Any]:
    return law.effort if hasattr(law, "effort") else law  # type: ignore[no-any-return]
