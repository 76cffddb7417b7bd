"""How well `scara resonance` finds the modes of the realistic elastic plant, behind a servo."""

import logging
from dataclasses import replace

import numpy as np

import scara_control as scara
from scara_control.model.elasticity import held_modes
from scara_control.model.load import Load
from scara_control.settings import load_settings
from scara_control.simulation.arm_builder import ArmBuilder

# A robot, its driver, and its load in kg. Each has other errors in its masses.
CASES = (
    ("light-elastic", "epson", 0.0),
    ("light-elastic", "epson", 5.0),
    ("belt", "denso", 0.0),
    ("belt", "denso", 5.0),
)


def main() -> None:
    print("| Robot | Load | True (Hz) | Signal | Frequency | Damping | Stiffness |")
    print("|---|---|---|---|---|---|---|")
    for seed, (name, driver, load) in enumerate(CASES):
        robot, settings = scara.load_robot(name), [driver, "realistic"]
        taps = scara.tap(robot=robot, payload=load).program
        run = scara.simulate(taps, robot=robot, payload=load, settings=settings, seed=seed)
        plant = replace(load_settings(settings).plant, seed=seed)
        true = held_modes(robot, ArmBuilder(robot, 10**6).build(Load(load), plant).k, robot.home)
        for signal in ("acceleration", "effort"):
            found = scara.resonance(run, robot=robot, payload=load, signal=signal).robot
            frequencies, ratios = np.transpose(found.resonances)
            springs = [[joint.stiffness for joint in each.joints[:2]] for each in (found, robot)]
            pairs = (frequencies, true.frequencies), (ratios, true.damping_ratios), springs
            errors = " | ".join(f"{np.abs(np.divide(*pair) - 1).max():.1%}" for pair in pairs)
            modes = ", ".join(f"{frequency:.1f}" for frequency in true.frequencies)
            print(f"| `{name}` | {load:g} kg | {modes} | {signal} | {errors} |", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
