"""Throw the horseshoe many times, and judge the logs by conservation laws and by Shapely.

Nothing that judges here uses the simulator's geometry or its integrator.
"""

import argparse
import dataclasses
import math
import sys
import time
from collections.abc import Sequence

import numpy as np
import shapely

from horseshoe_sim.model.polygon import Array
from horseshoe_sim.model.scene import Scene, load_scene
from horseshoe_sim.model.shoe import Shoe
from horseshoe_sim.settings import ThrowSettings
from horseshoe_sim.simulation.offline import ThrowLog, simulate
from lagrange_dynamics.collisions import advance
from lagrange_dynamics.impacts import Surface

LAUNCH, TICK = 0.2, 1e-3
# Near the stake the shoe is looked at whenever one of its points has moved this far, in m.
SPACING = 5e-4
# The energy of a shoe that is wedged at rest is rounding noise, and no scale for a relative error.
AT_REST = 1e-12
TARGETS = {
    "Energy drift, relative": 1e-9,
    "Retrace error (m)": 1e-6,
    "Energy gain in an impact, relative": 1e-14,
    "Energy gain in a tick, relative": 1e-12,
    "Overlap (m)": 1e-6,
    "Impulse error, relative": 1e-6,
    "Jammed ticks": 0,
}


def random_throw(scene: Scene, seed: int, elastic: bool) -> tuple[Scene, ThrowSettings]:
    """Even seeds arrive with the opening roughly first. Odd ones start at any angle."""
    rng = np.random.default_rng(seed)
    speed, spin = rng.uniform(1, 15), rng.uniform(-30, 30)
    flight = rng.uniform(0.15, 0.3)
    aimed = seed % 2 == 0
    angle = (
        rng.normal(0, 0.3) - spin * (LAUNCH / 2 + flight / speed) if aimed else rng.uniform(0, 7)
    )
    offset = complex(-speed * LAUNCH / 2 - flight, rng.uniform(-1, 1) * (0.03 if aimed else 0.1))
    settings = ThrowSettings(math.degrees(angle), speed, spin, 1.0, 0.0, 0.0, LAUNCH + 1.5 / speed)
    if not elastic:
        restitution = rng.choice([0, 1, rng.uniform()], p=[0.2, 0.1, 0.7])
        friction = rng.choice([0, rng.uniform(), rng.uniform(1, 10)], p=[0.25, 0.6, 0.15])
        drag = rng.choice([0, rng.uniform(0, 2)])
        settings = dataclasses.replace(
            settings, restitution=float(restitution), friction=float(friction), drag=float(drag)
        )
    return dataclasses.replace(scene, start=complex(scene.stake.mean() + offset)), settings


def shapes(points: Array, poses: Array) -> Array:
    placed = (poses[:, :1] + 1j * poses[:, 1:2]) + points * np.exp(1j * poses[:, 2:])
    return shapely.polygons(np.stack([placed.real, placed.imag], axis=-1))


def stake_of(scene: Scene) -> shapely.Polygon:
    return shapes(scene.stake, np.zeros((1, 3)))[0]


def poses_near_stake(log: ThrowLog) -> Array:
    """Return the poses at ticks and impacts, and those between them wherever the shoe flew."""
    scene, settings = log.scene, log.settings
    knots = [(t, *q, *v) for t, q, v in zip(log.time, log.position, log.velocity, strict=True)]
    knots += [(s.t, *s.position, *s.velocity_after) for s in log.impacts]
    table = np.array(sorted(knots, key=lambda knot: knot[0]))
    away = abs(table[:, 1] + 1j * table[:, 2] - scene.stake.mean())
    reach = scene.radius + abs(scene.stake - scene.stake.mean()).max()
    near = away < reach + 2 * TICK * np.hypot(table[:, 4], table[:, 5]) + 1e-3
    poses = [table[near, 1:4], table[:1, 1:4]]
    for row in np.flatnonzero(near[:-1]):
        start, q, v = table[row, 0], table[row, 1:4], table[row, 4:]
        span = table[row + 1, 0] - start
        moved = span * (math.hypot(*v[:2]) + abs(v[2]) * scene.radius)
        t = np.linspace(0, span, math.ceil(moved / SPACING) + 2)[1:, None]
        if start < LAUNCH:
            path = q + v * t + np.array([settings.speed, 0, settings.spin]) / LAUNCH * t**2 / 2
        else:
            path = q + v * (-np.expm1(-settings.drag * t) / settings.drag if settings.drag else t)
        # In lasting contact the shoe does not fly, and the log has only the ticks.
        if abs(path[-1] - table[row + 1, 1:4]).max() < 1e-11:
            poses.append(path[:-1])
    return np.concatenate(poses)


def overlap(log: ThrowLog) -> float:
    """Return the thickness of the deepest overlap, or minus the least distance if there is none."""
    shoes, stake = shapes(log.scene.outline, poses_near_stake(log)), stake_of(log.scene)
    distances = shapely.distance(shoes, stake)
    if distances.min() > 0:
        return -float(distances.min())
    common = shapely.intersection(shoes[distances == 0], stake)
    return float(np.max(4 * shapely.area(common) / (shapely.length(common) + 1e-300)))


def strikes_inside(log: ThrowLog) -> bool:
    for strike in log.impacts:
        shoe = shapes(log.scene.outline, np.array([strike.position]))[0]
        point = shapely.Point(shapely.shortest_line(shoe, stake_of(log.scene)).coords[0])
        if shoe.convex_hull.exterior.distance(point) > 1e-3:
            return True
    return False


def impulse_errors(log: ThrowLog) -> list[float]:
    """Compare each single frictionless impact with P = -(1 + e) J v / (J M⁻¹ Jᵀ)."""
    scene, errors = log.scene, []
    masses = np.array([scene.mass, scene.mass, scene.inertia])
    for strike in log.impacts if log.settings.friction == 0 else ():
        if len(strike.contacts) == 1:
            shoe = shapes(scene.outline, np.array([strike.position]))[0]
            on_shoe, on_stake = np.array(shapely.shortest_line(shoe, stake_of(scene)).coords)
            nx, ny = (on_shoe - on_stake) / math.dist(on_shoe, on_stake)
            rx, ry = on_shoe - strike.position[:2]
            row, before = np.array([nx, ny, rx * ny - ry * nx]), np.array(strike.velocity_before)
            impulse = -(1 + log.settings.restitution) * (row @ before) / (row @ (row / masses))
            miss = before + row / masses * impulse - strike.velocity_after
            errors.append(math.sqrt(masses @ miss**2 / (masses @ before**2)))
    return errors


def retrace_error(log: ThrowLog) -> float:
    """Reverse the shoe 10 ms after its last impact, and follow it back to the launcher."""
    release = round(LAUNCH / TICK)
    last = round(log.impacts[-1].t / TICK) + 10 if log.impacts else math.inf
    turn = int(min(last, len(log.position) - 1))
    shoe, worst = Shoe(log.scene), 0.0
    q, v = tuple(log.position[turn].tolist()), tuple((-log.velocity[turn]).tolist())
    for x, y, angle in log.position[release:turn][::-1].tolist():
        step = advance(shoe, q, v, TICK, Surface(1.0, 0.0))
        q, v = step.position, step.velocity
        worst = max(worst, math.dist(q[:2], (x, y)) + abs(q[2] - angle) * log.scene.radius)
    return worst


def judge(log: ThrowLog) -> dict[str, float]:
    """Return the figures of one throw, by the names of TARGETS."""
    scene, settings = log.scene, log.settings
    masses = np.array([scene.mass, scene.mass, scene.inertia])
    energy = (log.velocity**2 @ masses)[round(LAUNCH / TICK) :]
    gains = [
        masses @ np.square(s.velocity_after) / (masses @ np.square(s.velocity_before)) - 1
        for s in log.impacts
    ]
    figures = {
        "Energy gain in an impact, relative": max(gains, default=-1.0),
        "Energy gain in a tick, relative": np.diff(energy).max(initial=0)
        / energy.max(initial=AT_REST),
        "Overlap (m)": overlap(log),
        "Impulse error, relative": max(impulse_errors(log), default=0.0),
        "Jammed ticks": log.jammed_ticks,
    }
    if (settings.restitution, settings.friction, settings.drag) == (1, 0, 0):
        figures["Energy drift, relative"] = abs(energy / energy[0] - 1).max()
        figures["Retrace error (m)"] = retrace_error(log)
    return figures


def report(seeds: Sequence[int], elastic: bool) -> bool:
    scene, rows, counts, inside, seconds = load_scene(), [], [], 0, []
    for seed in seeds:
        started = time.process_time()
        log = simulate(*random_throw(scene, seed, elastic))
        seconds.append(time.process_time() - started)
        rows.append(judge(log))
        counts.append(len(log.impacts))
        inside += strikes_inside(log)
    print(
        f"\n{'Elastic and frictionless' if elastic else 'Any restitution, friction and drag'}: "
        f"{len(rows)} throws, {np.count_nonzero(counts)} strike, {inside} on the inside; "
        f"{sum(counts)} impacts, at most {max(counts)} in one throw. "
        f"CPU per throw: median {np.median(seconds):.3f} s, worst {max(seconds):.2f} s.\n"
    )
    print("| Figure | Target | Median | Worst | Misses: seed (impacts) |\n|---|---|---|---|---|")
    met = True
    for name, target in TARGETS.items():
        values = [row.get(name) for row in rows]
        if None not in values:
            misses = [f"{seeds[i]} ({counts[i]})" for i, x in enumerate(values) if not x <= target]
            cells = f"{target:g} | {np.median(values):.2g} | {max(values):.2g}"
            print(f"| {name} | {cells} | {', '.join(misses) or 'none'} |", flush=True)
            met &= not misses
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--throws", type=int, default=1000)
    chosen = range(parser.parse_args().throws)
    sys.exit(not report(chosen, elastic=True) & report(chosen, elastic=False))
