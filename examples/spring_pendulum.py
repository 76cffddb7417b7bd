"""A bob on a spring, from its energies to a plot: bouncing turns into swinging, and back."""

import matplotlib.pyplot as plt
import sympy as sp

from lagrange_dynamics import derive, time_derivative

r, theta, r_rate, theta_rate = sp.symbols("r theta r_rate theta_rate")
m, k, rest, b, g = sp.symbols("m k r_0 b g")
q, v = [r, theta], [r_rate, theta_rate]

bob = r * sp.Matrix([sp.sin(theta), -sp.cos(theta)])
velocity = time_derivative(bob, q, v)
kinetic = m * velocity.dot(velocity) / 2
potential = m * g * bob[1] + k * (r - rest) ** 2 / 2
equations = derive(kinetic, potential, q, v, dissipation=b * r_rate**2 / 2)
print(*equations.latex().values(), sep="\n")

# With these values it bounces twice as fast as it swings, so the two trade their energy.
mechanism = equations.numeric({m: 1, k: 39.24, rest: 0.75, b: 0.02, g: 9.81})
motion = mechanism.simulate(q=[1.15, 0.02], v=[0, 0], duration=30)

figure, axes = plt.subplots(3, sharex=True, layout="constrained")
curves = {"r (m)": motion.q[:, 0], "θ (rad)": motion.q[:, 1], "energy (J)": motion.energy}
for axis, (label, values) in zip(axes, curves.items(), strict=True):
    axis.plot(motion.t, values)
    axis.set_ylabel(label)
axes[-1].set_xlabel("time (s)")
figure.savefig("spring_pendulum.png")
print("Wrote spring_pendulum.png")
