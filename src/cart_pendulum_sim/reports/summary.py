"""The log's columns and the headline figures: for summary.json, and in words."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from cart_pendulum_sim.control.balance import Regulator, controllability_determinant, length_gap
from cart_pendulum_sim.control.controller import FALLEN_LEAN, assumed_cart
from cart_pendulum_sim.control.loop import UPRIGHT, RunLog
from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.model.dynamics import Array, Dynamics
from cart_pendulum_sim.settings import FREE, FULL, GRAVITY, PERIOD, SWING_UP, Vector
from cart_pendulum_sim.simulation.experiment import Experiment
from experiment_io.result import SUMMARY_FORMAT
from experiment_io.tables import Columns
from experiment_io.timing import how_run

_NOT_UP = "the swing-up did not bring both pendulums up"


@dataclass(frozen=True)
class Outcome:
    """Everything that the files of one command are made from."""

    experiment: Experiment
    plan: Plan | None
    log: RunLog
    # The name of the function that stood in for the task's own controller, if any.
    user_controller: str | None = None

    @property
    def title(self) -> str:
        return f"Two pendulums on a cart: {self.experiment.task}, {how_run(self.log.timing)}"

    @property
    def fault(self) -> str | None:
        return self.log.fault or _fall(self)

    @property
    def push(self) -> Vector | None:
        """The scheduled push, if the run lasted until it came."""
        plant = self.experiment.plant
        return plant.push if any(plant.push or ()) and plant.push_time < self.log.time[-1] else None

    @property
    def target(self) -> float | None:
        """The scheduled target, if the run lasted until the cart set out."""
        controller = self.experiment.controller
        due = self.experiment.task != FREE and controller.target_time < self.log.time[-1]
        return controller.target if due and not self.user_controller else None

    def columns(self) -> Columns:
        log, names = self.log, ("t", "x", "theta1", "theta2", "v", "omega1", "omega2", "force")
        return dict(
            zip(names, [log.time, *log.position.T, *log.velocity.T, log.force], strict=True)
        )

    def drifts(self) -> dict[str, Array]:
        """Return the change of energy and of momentum, relative to their first values.

        A first value near 0 is replaced by a thousandth of the bobs' own when they hang or fall.
        """
        cart = self.experiment.cart
        state = np.hstack([self.log.position, self.log.velocity]).T
        energy, momentum = Dynamics(cart).energy_and_momentum(state)
        mass, speed = sum(cart.masses), math.sqrt(GRAVITY * max(cart.lengths))
        return {
            "energy": (energy - energy[0]) / max(abs(energy[0]), mass * speed**2 / 1000),
            "momentum": (momentum - momentum[0]) / max(abs(momentum[0]), mass * speed / 1000),
        }


def summarise(outcome: Outcome) -> dict[str, Any]:
    experiment, plan, log = outcome.experiment, outcome.plan, outcome.log
    cart, model = experiment.cart, assumed_cart(experiment.cart, experiment.controller)
    summary: dict[str, Any] = {
        "format": SUMMARY_FORMAT,
        "task": experiment.task,
        "cart": {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(cart).items()},
        "duration_s": float(log.time[-1]),
        "peak_x_m": float(np.abs(log.position[:, 0]).max()),
        "final_x_m": float(log.position[-1, 0]),
        "peak_force_n": float(np.abs(log.force).max()),
        "saturated_ticks": int((np.abs(log.force) >= cart.force_limit).sum()),
        "rail_end_ticks": int((np.abs(log.position[:, 0]) >= cart.rail - 1e-12).sum()),
        "push": outcome.push and list(outcome.push),
        "user_controller": outcome.user_controller,
        "fault": outcome.fault,
    }
    if experiment.task != FREE:
        summary |= {
            "assumed_masses_kg": list(model.masses),
            "target_m": outcome.target,
            "swing_s": None if plan is None else int(plan.time_ns[-1]) / 1e9,
            "upright_s": log.upright_from(),
            "length_gap": length_gap(cart.lengths),
            "controllability_determinant": controllability_determinant(cart.lengths),
            "largest_split_rad": Regulator(model, experiment.controller.weights).largest_split(),
        }
    elif cart.model == FULL:
        summary |= {f"{name}_drift": float(np.abs(d).max()) for name, d in outcome.drifts().items()}
    return summary | (log.timing.summary() if log.timing else {})


def describe(outcome: Outcome, summary: dict[str, Any]) -> dict[str, str]:
    """Return the summary as labelled lines."""
    experiment, cart = outcome.experiment, outcome.experiment.cart
    end = f"{summary['duration_s']:g} s"
    verdict = f"done: ran for {end}" + ("" if experiment.task == FREE else ", and both are up")
    if outcome.log.fault:
        facts = {"Stopped early": f"{outcome.log.fault}, at {end}"}
    else:
        facts = {"Result": f"failed: {outcome.fault}" if outcome.fault else verdict}
    facts["Cart"] = f"{cart.cart_mass:g} kg, {cart.model} model"
    facts["Pendulums"] = f"{_pair(cart.lengths)} m, {_pair(cart.masses)} kg"
    if tuple(summary.get("assumed_masses_kg", cart.masses)) != cart.masses:
        facts["Pendulums"] += f", taken for {_pair(summary['assumed_masses_kg'])} kg"
    if outcome.user_controller:
        facts["Controller"] = f"your own, {outcome.user_controller}"
    if summary.get("swing_s"):
        facts["Swing-up"] = f"planned to take {summary['swing_s']:g} s"
    if (upright := summary.get("upright_s")) is not None:
        facts["Upright"] = f"both within {UPRIGHT} rad from {upright:g} s"
        facts["Upright"] += f" to the end at {summary['duration_s']:g} s"
    if outcome.push:
        named = zip(outcome.push, ("the cart", "bob 1", "bob 2"), strict=True)
        pushes = ", ".join(f"{impulse:g} N s on {name}" for impulse, name in named if impulse)
        facts["Push"] = f"{pushes} at {experiment.plant.push_time:g} s"
    if outcome.target is not None:
        facts["Target"] = f"{outcome.target:g} m from {experiment.controller.target_time:g} s on"
        facts["Target"] += f"; the cart ends at {summary['final_x_m']:.4f} m"
    facts["Rail"] = f"peak {summary['peak_x_m']:.3g} of {cart.rail:g} m"
    if summary["rail_end_ticks"]:
        facts["Rail"] += ": the cart hit an end"
    if "energy_drift" in summary:
        lossy = cart.cart_damping or any(cart.hinge_damping) or summary["rail_end_ticks"]
        note = " (not kept under damping, a push or an impact)" if lossy or outcome.push else ""
        for name in ("energy", "momentum"):
            facts[name.title()] = f"changes by a relative {summary[f'{name}_drift']:.1e}{note}"
    if experiment.task != FREE:
        facts["Force"] = f"peak {summary['peak_force_n']:.3g} of {cart.force_limit:g} N"
        if summary["saturated_ticks"]:
            facts["Force"] += f", at the limit in {summary['saturated_ticks']} ticks"
        facts["Controllability"] = (
            f"the lengths differ by {summary['length_gap']:.1%}; the pendulums may lean about "
            f"{summary['largest_split_rad']:.2g} rad apart"
        )
    return facts | (outcome.log.timing.facts() if outcome.log.timing else {})


def _fall(outcome: Outcome) -> str | None:
    if outcome.experiment.task == SWING_UP and not outcome.plan:
        return _NOT_UP if outcome.log.upright_from() is None else None
    balanced = outcome.plan.ticks if outcome.plan else 0
    fallen = np.flatnonzero(outcome.log.lean[balanced:] > FALLEN_LEAN)
    if outcome.experiment.task == FREE or not len(fallen):
        return None
    if outcome.plan and fallen[0] == 0:
        return _NOT_UP
    return f"a pendulum fell at t = {(balanced + fallen[0]) * PERIOD:.3f} s"


def _pair(values: Vector) -> str:
    return f"{values[0]:g} and {values[1]:g}"
