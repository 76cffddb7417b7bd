"""A five-bar linkage, or parallel SCARA: two arms that are joined at the tool."""

import numpy as np
import sympy as sp

from lagrange_dynamics import derive, time_derivative

# The angles of the two driven links, and of the two links from the elbows to the tool.
q, v = sp.symbols("a1 a2 b1 b2"), sp.symbols("a1_rate a2_rate b1_rate b2_rate")
torques = sp.symbols("tau1 tau2")


def link(length: float, angle: sp.Symbol) -> sp.Matrix:
    return length * sp.Matrix([sp.cos(angle), sp.sin(angle)])


motors = [sp.Matrix([-0.1, 0]), sp.Matrix([0.1, 0])]
elbows = [motors[i] + link(0.2, q[i]) for i in (0, 1)]
tips = [elbows[i] + link(0.3, q[2 + i]) for i in (0, 1)]

masses = [(0.5, elbows[0]), (0.5, elbows[1]), (1.0, tips[0])]
speeds = [(mass, time_derivative(point, q, v)) for mass, point in masses]
kinetic = sum(mass * speed.dot(speed) / 2 for mass, speed in speeds)
drives = [(q[0], torques[0]), (q[1], torques[1])]
equations = derive(kinetic, 0, q, v, forces=drives, inputs=torques, constraints=tips[0] - tips[1])

five_bar = equations.numeric()
start, _ = five_bar.assemble([2.0, 1.2, 0.8, 2.2], hold=q[:2])
goal = np.array([1.4, 0.3])
motion = five_bar.simulate(
    start, np.zeros(4), 1.5, lambda t, q, v: 5 * (goal - q[:2]) - v[:2], period=0.01
)

print("Largest force in the tool's pin:", np.hypot(*motion.constraint_forces.T).max().round(1), "N")
arms = [[motors[i], elbows[i], tips[i]] for i in (0, 1)]
print("Wrote", motion.animate(*arms, title="Five-bar").save("five_bar.html"))
