"""The toolkit against SymPy's own mechanics, textbook results and the laws that it promises."""

import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from sympy.calculus.euler import euler_equations
from sympy.physics import mechanics

from experiment_io import InputError, RunFaultError
from lagrange_dynamics import derive, time_derivative

Q, V, A = sp.symbols("q:3"), sp.symbols("v:3"), sp.symbols("a:3")
t, m, g, b, length, force = sp.symbols("t m g b l F")
x, y, vx, vy = sp.symbols("x y vx vy")


def random_function(rng, symbols):
    def factor():
        u = symbols[rng.integers(len(symbols))] * int(rng.integers(1, 3))
        return [sp.sin(u), sp.cos(u), u, sp.exp(u / 4), 1 / (2 + u**2)][rng.integers(5)]

    return sum(sp.Rational(int(rng.integers(1, 9)), 4) * factor() * factor() for _ in range(2))


def random_energies(seed, timed):
    """A quadratic form, or with ``timed`` any T: time, and terms of order 0, 1 and 4 in v."""
    rng = np.random.default_rng(seed)
    symbols = [*Q, t, t] if timed else Q
    kinetic = sum(v**2 for v in V) / 2
    for i, j in ((0, 1), (2, 1)):
        kinetic += (random_function(rng, symbols) * V[i] + rng.integers(1, 3) * V[j]) ** 2 / 2
    if timed:
        kinetic += (
            random_function(rng, [t, Q[1]]) * V[0] + random_function(rng, symbols) + V[2] ** 4
        )
    return kinetic, random_function(rng, symbols), rng


def evaluate(matrix, point):
    return np.array(sp.Matrix(matrix).xreplace(point), float)


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_random_lagrangians_equal_sympys_euler_equations(seed, timed):
    kinetic, potential, rng = random_energies(seed, timed)
    equations = derive(kinetic, potential, Q, V, t)
    paths = [sp.Function(f"path{i}")(t) for i in range(3)]
    along = dict(zip(Q + V, paths + [path.diff(t) for path in paths], strict=True))
    back = {path.diff(t, 2): a for path, a in zip(paths, A, strict=True)}
    back |= {value: symbol for symbol, value in along.items()}
    theirs = euler_equations((kinetic - potential).xreplace(along), paths, t)
    theirs = sp.Matrix([-equation.lhs.xreplace(back) for equation in theirs])
    ours = equations.mass_matrix * sp.Matrix(A) + equations.coriolis
    ours += equations.gravity + equations.time_varying
    assert equations.time_varying.is_zero_matrix != timed

    mechanism = equations.numeric()
    for values in rng.uniform(-1, 1, (3, 10)):
        point = dict(zip([*Q, *V, *A, t], map(sp.Float, values), strict=True))
        effort, (q, v, a) = evaluate(theirs, point).ravel(), values[:9].reshape(3, 3)
        assert_allclose(evaluate(ours, point).ravel(), effort, rtol=0, atol=1e-9)
        assert_allclose(mechanism.inverse_dynamics(q, v, a, values[9]), effort, rtol=0, atol=1e-9)
        assert_allclose(mechanism.forward_dynamics(q, v, effort, values[9]), a, rtol=0, atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_coriolis_matrix_is_skew_symmetric_against_the_mass_matrix(seed):
    kinetic, potential, rng = random_energies(seed, timed=False)
    equations = derive(kinetic, potential, Q, V)
    point = dict(zip(Q + V, map(sp.Float, rng.uniform(-1, 1, 6)), strict=True))
    matrix = evaluate(equations.coriolis_matrix(), point)
    mass_rate = sum(evaluate(equations.mass_matrix.diff(Q[i]) * V[i], point) for i in range(3))
    assert np.abs(mass_rate).max() > 0.01
    assert_allclose(mass_rate - 2 * matrix, (2 * matrix - mass_rate).T, atol=1e-11)
    assert_allclose(matrix @ evaluate(V, point), evaluate(equations.coriolis, point), atol=1e-11)


@pytest.mark.parametrize(
    ("kinetic", "reason"),
    [
        ((1 + t) * vx**2 + vy**2, "M depends on t"),
        (vx**4 + vy**2, "M depends on vx"),
        (vx**2 + vy**2 + x * vy, "not quadratic in v"),
    ],
)
def test_there_is_no_coriolis_matrix_without_a_quadratic_form(kinetic, reason):
    with pytest.raises(InputError, match=reason):
        derive(kinetic, 0, [x, y], [vx, vy], t).coriolis_matrix()


@pytest.fixture(scope="module")
def blown():
    """A pendulum at the angle y on a damped cart at x, with a wind F on its bob."""
    bob = sp.Matrix([x + length * sp.sin(y), -length * sp.cos(y)])
    velocity = time_derivative(bob, [x, y], [vx, vy])
    return derive(
        (vx**2 + m * velocity.dot(velocity)) / 2,
        m * g * bob[1],
        [x, y],
        [vx, vy],
        dissipation=b * vx**2 / 2,
        forces=[(bob, [force, 0]), (y, -2 * vy)],
        inputs=[force],
    )


VALUES = {m: 0.4, g: 9.81, b: 0.7, length: 0.6}


def test_forces_and_damping_equal_sympys_lagranges_method(blown):
    paths = mechanics.dynamicsymbols("x y")
    along = dict(zip([x, y, vx, vy], paths + [path.diff() for path in paths], strict=True))
    ground, cart, bob = mechanics.ReferenceFrame("N"), mechanics.Point("C"), mechanics.Point("B")
    rod = ground.orientnew("R", "Axis", [paths[1], ground.z])
    cart.set_vel(ground, along[vx] * ground.x)
    bob.set_pos(cart, -length * rod.y)
    bob.v2pt_theory(cart, ground, rod)
    loads = [(bob, force * ground.x), (cart, -b * along[vx] * ground.x)]
    loads.append((rod, -2 * along[vy] * ground.z))
    lagrangian = (blown.kinetic - blown.potential).xreplace(along)
    method = mechanics.LagrangesMethod(lagrangian, paths, forcelist=loads, frame=ground)
    method.form_lagranges_equations()
    point = dict(zip(along.values(), (0.1, 0.8, -0.5, 1.3), strict=True)) | VALUES | {force: 3.0}
    expected = evaluate(method.rhs(), point).ravel()[2:]
    assert_allclose(blown.numeric(VALUES).forward_dynamics([0.1, 0.8], [-0.5, 1.3], 3), expected)


def test_a_linearisation_away_from_equilibrium_equals_finite_differences(blown):
    mechanism, point = blown.numeric(VALUES), np.array([0.1, 0.8, -0.5, 1.3, 3.0])

    def rate(z):
        return np.r_[z[2:4], mechanism.forward_dynamics(z[:2], z[2:4], z[4])]

    linear = blown.linearise(dict(zip([x, y, vx, vy, force], point, strict=True)) | VALUES)
    slopes = np.array([rate(point + step) - rate(point - step) for step in 1e-6 * np.eye(5)]) / 2e-6
    assert_allclose(evaluate(linear.A.row_join(linear.B), {}), slopes.T, atol=1e-7)
    assert_allclose(evaluate(linear.drift, {}).ravel(), rate(point), atol=1e-12)


@pytest.fixture(scope="module")
def pendulum():
    return derive(m * length**2 * vx**2 / 2, -m * g * length * sp.cos(x), [x], [vx])


def test_a_linearisation_keeps_its_parameters_as_symbols(pendulum):
    linear = pendulum.linearise({"x": sp.pi})
    assert linear.A.tolist() == [[0, 1], [g / length, 0]]
    assert linear.B.tolist() == [[0], [1 / (m * length**2)]]
    assert linear.drift.is_zero_matrix


def test_a_pendulum_swings_with_the_period_of_the_elliptic_integral(pendulum):
    period = 4 * float(sp.elliptic_k(np.sin(1.0) ** 2)) * np.sqrt(0.6 / 9.81)
    motion = pendulum.numeric({"m": 2, "g": 9.81, "l": 0.6}).simulate([2.0], [0], period / 2)
    assert_allclose([motion.q[-1, 0], motion.v[-1, 0]], [-2, 0], atol=1e-8)
    assert_allclose(motion.energy, -2 * 9.81 * 0.6 * np.cos(2), rtol=1e-8)


def test_a_controller_drives_the_simulation():
    motion = derive(vx**2 / 2, 0, [x], [vx]).numeric().simulate(1, 0, 3, lambda t, q, v: -4 * q)
    assert_allclose(motion.q[:, 0], np.cos(2 * motion.t), atol=1e-8)


def test_a_relativistic_particle_has_a_mass_that_grows_with_its_speed():
    particle = derive(-sp.sqrt(1 - vx**2), -x, [x], [vx]).numeric()
    assert_allclose(particle.mass_matrix([0], v=[0.6]), [[1.25**3]])
    motion = particle.simulate([0], [0], 3)
    assert_allclose(motion.q[:, 0], np.hypot(1, motion.t) - 1, atol=1e-8)


def test_quadratic_drag_and_a_one_sided_spring():
    wall = sp.Piecewise((m * x**2 / 2, x > b), (0, True))
    mechanism = derive(vx**2 / 2, wall, [x], [vx], dissipation=abs(vx) ** 3 / 3).numeric(
        {m: 5, b: 0}
    )
    assert mechanism.forward_dynamics([-1], [-2]) == [4]
    assert mechanism.forward_dynamics([1], [2]) == [-9]


def test_latex_has_every_term_with_dotted_rates(blown):
    terms = blown.latex()
    assert [text.partition(" = ")[0] for text in terms.values()] == list("McGwfQ")
    assert terms["friction"] == r"f = \left[\begin{matrix}b \dot{x}\\0\end{matrix}\right]"
    assert r"\dot{y}^{2}" in terms["coriolis"]
    assert "M &= " in blown._repr_latex_()


def polar():
    return derive(m * (vx**2 + x**2 * vy**2) / 2, 0, [x, y], [vx, vy])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: derive(vx**2, y, [x, y], [vx, vy]), "singular: y has no inertia"),
        (
            lambda: derive((vx + sp.cos(x) * vy) ** 2, 0, [x, y], [vx, vy]),
            "singular: x, y can move",
        ),
        (lambda: polar().numeric({m: 0}), "singular: x, y"),
        (lambda: polar().numeric({m: 1}).forward_dynamics([0, 2], [0, 0]), "x = 0, .*singular: y "),
        (lambda: polar().numeric({m: 1}).simulate([0, 2], [0, 0], 1), "singular: y has"),
        (lambda: polar().linearise({x: 0, y: 0}), "singular: y has"),
        (lambda: polar().numeric({m: -1}).simulate([1, 2], [0, 0], 1), "not positive definite"),
        (lambda: polar().linearise({x: 1}), "no value for y"),
        (
            lambda: polar().linearise({x: 1, y: 0, "vxx": 1}),
            "unknown symbol vxx; did you mean 'vx'",
        ),
        (lambda: polar().numeric({g: 1}), "no value for m"),
        (lambda: polar().numeric({m: float("nan")}), "m must be a finite number"),
        (lambda: polar().numeric({m: "heavy"}), "m: 'heavy' is not a number"),
        (lambda: polar().numeric({m: 1}).energy([1], [0, 0]), "q: must be 2 finite numbers"),
        (
            lambda: derive(vx**2, x * sp.Function("f")(t), x, vx, t).numeric(),
            r"no value for f\(t\)",
        ),
        (lambda: derive(vx**2, sp.besselj(0, x), x, vx).numeric(), "has no besselj"),
        (lambda: derive(vx**2, x * t, [x], [vx]).numeric(), "If it is the time, give t=t"),
        (lambda: derive(vx**2, sp.Symbol("x", real=True), [x], [vx]), "two different symbols"),
        (lambda: derive(vx**2, sp.Function("x")(t), [x], [vx]), r"plain symbol x, not x\(t\)"),
        (lambda: derive(vx**2, 0, [x], [vx], forces=[([x, 0], 1)]), "item 1 of forces"),
        (lambda: derive(vx**2, 0, [x], [vx], inputs=[force]), "input F must appear in forces"),
        (lambda: derive(sp.Matrix([vx, vx]), 0, [x], [vx]), "kinetic must be one SymPy expression"),
        (lambda: derive(vx**2, sp.sqrt(x), x, vx).numeric().simulate(-1, 0, 1), "no finite value"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_a_motion_that_escapes_in_finite_time_is_a_fault():
    with pytest.raises(RunFaultError, match=r"ends at t = 1 s"):
        derive(vx**2 / 2, -(x**4) / 2, [x], [vx]).numeric().simulate([1], [1], 2)


def test_the_example_trades_bouncing_for_swinging(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    motion = runpy.run_path(str(root / "examples/spring_pendulum.py"))["motion"]
    assert np.abs(motion.q[:, 1]).max() > 10 * motion.q[0, 1]
    assert np.diff(motion.energy).max() < 1e-8
    assert (tmp_path / "spring_pendulum.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", ["toolkit", "contacts"])
def test_the_manuals_code_prints_what_it_says(root, capsys, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (root / f"docs/{page}.md").read_text(), re.DOTALL)
    exec("\n".join(blocks), {})
    promised = re.findall(r"^print\(.*\)\s+# (.*)$", "\n".join(blocks), re.MULTILINE)
    assert promised
    assert capsys.readouterr().out.splitlines() == promised


def test_the_tutorial_runs_in_jupyter(root, tmp_path):
    nbclient = pytest.importorskip("nbclient")
    import nbformat

    notebook = nbformat.read(root / "docs/lagrangian-to-controller.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    kinds = [kind for output in outputs for kind in output.get("data", ())]
    assert [kinds.count(kind) for kind in ("text/latex", "text/html", "image/png")] == [1, 2, 1]
    printed = "".join(output.get("text", "") for output in outputs)
    assert float(re.search(r"changes by (\S+) J", printed)[1]) < 1e-7
    assert float(re.search(r"ends (\S+) rad", printed)[1]) < 0.01


def test_the_plant_does_not_load_sympy():
    code = "import sys, lagrange_dynamics.plant; print('sympy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
