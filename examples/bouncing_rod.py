"""A rod that is dropped on a rough floor: it bounces on both ends, slides and comes to rest."""

import sympy as sp

from lagrange_dynamics import derive

q = x, y, theta = sp.symbols("x y theta")
v = vx, vy, omega = sp.symbols("vx vy omega")
m, length, g = sp.symbols("m l g")

half = length / 2 * sp.Matrix([sp.cos(theta), sp.sin(theta)])
ends = [sp.Matrix([x, y]) + half, sp.Matrix([x, y]) - half]
kinetic = m * (vx**2 + vy**2) / 2 + m * length**2 / 12 * omega**2 / 2

# Each end's height is a gap, and the end slips along x.
equations = derive(kinetic, m * g * y, q, v, gaps=[(end[1], end[0]) for end in ends])
values = {m: 1, length: 0.5, g: 9.81}
rod = equations.numeric(values, restitution=0.5, friction=0.4)
motion = rod.simulate([0, 0.6, 0.5], [0.8, 0, 1], duration=1.5)

print(len(motion.collisions), "impacts, the first at", round(motion.collisions[0].time, 4), "s")
floor = [(-0.4, 0), (1.2, 0)]
print("Wrote", motion.animate(ends, floor, title="Bouncing rod").save("bouncing_rod.html"))
