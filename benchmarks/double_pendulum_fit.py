"""Identification on a real two-link arm under gravity (docs/toolkit.md).

FOLDER holds trajectory_00.csv and so on, from the BSD-licensed repository
dfki-ric-underactuated-lab/double_pendulum, in data/experiment_records/design_C.0/20220914/sys_id.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import sympy as sp
from scipy.signal import butter, filtfilt

from lagrange_dynamics import Equations, derive
from lagrange_dynamics.fitting.linear_form import LinearForm

FITTED, HELD_OUT = ("00", "02", "04", "06", "12"), ("01", "03", "05", "13")
Log = tuple[np.ndarray, np.ndarray, np.ndarray]


def double_pendulum() -> Equations:
    """The angles count from hanging. Each motor has an inertia, and dry and viscous friction."""
    q, v = sp.symbols("q1 q2"), sp.symbols("v1 v2")
    upper, fore, rotor, coupling = sp.symbols("upper_inertia fore_inertia rotor_inertia coupling")
    weights, viscous, dry = (sp.symbols(f"{name}_1:3") for name in ("weight", "viscous", "dry"))
    total = v[0] + v[1]
    kinetic = (upper * v[0] ** 2 + fore * total**2 + rotor * v[1] ** 2) / 2
    kinetic += coupling * sp.cos(q[1]) * v[0] * total
    potential = -weights[0] * sp.cos(q[0]) - weights[1] * sp.cos(q[0] + q[1])
    friction = [(q[i], -viscous[i] * v[i] - dry[i] * sp.sign(v[i])) for i in (0, 1)]
    return derive(kinetic, potential, q, v, forces=friction)


def read(folder: Path, number: str) -> Log:
    table = np.genfromtxt(folder / f"trajectory_{number}.csv", delimiter=",", names=True)
    q, u = (np.c_[table[f"{kind}_meas1"], table[f"{kind}_meas2"]] for kind in ("pos", "tau"))
    return table["time"], q, u


def plain_fit(equations: Equations, logs: list[Log]) -> np.ndarray:
    """The textbook's way: low-pass positions and efforts at 10 Hz, differentiate, and solve."""
    form, rows, efforts = LinearForm(equations, {}), [], []
    for logged_at, *signals in logs:
        time = np.arange(0, logged_at[-1], 0.002)
        q, u = (
            filtfilt(*butter(4, 10, fs=500), [np.interp(time, logged_at, x) for x in values.T]).T
            for values in signals
        )
        v = np.gradient(q, time, axis=0)
        columns = np.stack(list(form.columns(q, v, np.gradient(v, time, axis=0), np.sign(v))), -1)
        rows.extend(columns[100:-100].reshape(-1, len(form.parameters)))
        efforts.extend(u[100:-100].ravel())
    return np.linalg.lstsq(np.array(rows), efforts, rcond=None)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, equations = parser.parse_args().folder, double_pendulum()
    logs = [read(folder, number) for number in FITTED]
    ours = equations.fit(*logs)
    values = plain_fit(equations, logs).tolist()
    plain = replace(ours, parameters=dict(zip(ours.parameters, values, strict=True)), delay=0.0)
    print(f"{'':14} {'ours':>17} {'plain':>8}")
    for name, value in ours.parameters.items():
        print(
            f"{name!s:14} {value:8.4f} ± {ours.intervals[name]:.4f} {plain.parameters[name]:8.4f}"
        )
    print(f"\nRMS error of both joints' efforts in N m, on the logs {', '.join(HELD_OUT)}")
    # A narrower filter leaves more of the noise in the error, whatever the parameters are.
    for width in (ours.smoothing, 0.02):
        for name, fit in (("ours", ours), ("plain", plain)):
            errors = (replace(fit, smoothing=width).error(read(folder, n)) for n in HELD_OUT)
            both = (f"{np.sqrt(np.mean(error**2)):.3f}" for error in errors)
            print(f"{name:6} filtered over {width:.3f} s:", *both)


if __name__ == "__main__":
    main()
