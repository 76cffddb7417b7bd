"""Scene files, the shoe's mass properties, its equations and its URDF."""

from xml.etree import ElementTree

import numpy as np
import pinocchio
import pytest
from numpy.testing import assert_allclose
from shapely import affinity, geometry, ops

from experiment_io import InputError
from horseshoe_sim.model import generated_dynamics
from horseshoe_sim.model.derivation import generate_source
from horseshoe_sim.model.polygon import coordinates
from horseshoe_sim.model.scene import load_scene
from horseshoe_sim.model.urdf import scene_urdf

ELL = [[1, 1], [1.3, 1], [1.3, 1.1], [1.1, 1.1], [1.1, 1.2], [1, 1.2]]


@pytest.fixture
def scene_from(tmp_path):
    def load(text):
        (tmp_path / "scene.yaml").write_text(text)
        return load_scene(str(tmp_path / "scene.yaml"))

    return load


def test_the_default_shoe_is_of_regulation_size():
    scene = load_scene()
    shoe = geometry.Polygon(coordinates(scene.outline))
    left, bottom, right, top = shoe.bounds
    opening = 2 * abs(scene.outline[scene.outline.real > right - 0.02].imag).min()
    sizes = np.array([scene.mass, top - bottom, right - left, opening])
    shares = sizes / (1.191, 0.1842, 0.1937, 0.0889)
    assert ((shares > 0.95) & (shares <= 1)).all()
    assert shoe.area < 0.5 * shoe.convex_hull.area
    assert scene.mass == pytest.approx(shoe.area * 0.013 * 7850)
    assert_allclose(shoe.centroid.coords[0], 0, atol=1e-15)
    assert_allclose(abs(scene.stake - np.roll(scene.stake, 1)), 0.0254, rtol=1e-3)


@pytest.mark.parametrize("outline", [ELL, ELL[::-1], [*ELL, ELL[0]]])
def test_an_ell_has_the_mass_properties_of_its_two_rectangles(scene_from, outline):
    scene = scene_from(f"outline: {outline}\nplate: {{thickness: 0.01, density: 10000}}")
    own = 3 * (0.3**2 + 0.1**2) / 12 + 1 * (0.1**2 + 0.1**2) / 12
    assert (scene.mass, scene.inertia) == pytest.approx((4, own + 3 / 4 * (0.1**2 + 0.1**2)))
    assert coordinates(scene.outline).min(axis=0) == pytest.approx((-0.125, -0.075))

    body = pinocchio.buildModelFromXML(scene_urdf(scene)).inertias[3]
    assert (body.mass, body.inertia[2, 2]) == pytest.approx((scene.mass, scene.inertia))
    assert body.inertia[0, 1] == pytest.approx(3 / 4 * 0.1 * 0.1)
    assert body.inertia[0, 0] == pytest.approx(4 * (0.1**2 + 0.01**2) / 12 + 3 / 4 * 0.1**2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\noutline: [[0,0],[1,1],[1,0],[0,1]]", "line 2: outline crosses itself: the edge from "),
        ("outline: [[0,0],[2,0],[2,2],[1,0],[0,2]]", "corner 4 lies on the edge from corner 1 to"),
        ("stake: [[0,0],[1,0],[2,0]]", "stake crosses or touches itself"),
        ("stake: [[0,0],[1,0],[1,0],[0,1]]", "the edge from corner 2 to 3 has no length"),
        ("stake: [[0,0],[1,0]]", "needs from 3 to 200 corners, but has 2"),
        ("outline: [[0,0],[90,0],[0,90]]", "lengths are in metres"),
        ("start: [0,5, 1]", r"must be \[x, y\] with decimal points"),
        ("start: [.nan, 1]", "must be a finite number"),
        ("plate: {density: 0}", "density must be a number from 1"),
        ("steak: []", "did you mean 'stake'"),
        ("format: 2", "format 2 is unknown"),
    ],
)
def test_a_bad_scene_is_named_with_its_line(scene_from, text, message):
    with pytest.raises(InputError, match=message) as error:
        scene_from(text)
    assert "scene.yaml, line " in str(error.value)


def test_the_generated_equations_are_fresh_and_newtons():
    fresh = {}
    exec(generate_source(), fresh)
    q, v, effort = (0.1, 0.2, 0.3), (1.0, -2.0, 3.0), (4.0, 5.0, 6.0)
    expected = np.divide(effort, (2.0, 2.0, 0.5)) - 0.7 * np.array(v)
    for model in (fresh, vars(generated_dynamics)):
        constants = model["constants"]((2.0, 0.5, 0.7))
        assert_allclose(model["forward_dynamics"](q, v, effort, constants), expected)


def test_the_urdf_is_fresh_and_moves_as_the_model_does(root):
    urdf = scene_urdf(load_scene())
    stale = "run: python -m horseshoe_sim.model.urdf"
    assert (root / "urdf/horseshoe.urdf").read_text() == urdf, stale
    model = pinocchio.buildModelFromXML(urdf)
    data = model.createData()
    assert list(model.names)[1:] == ["x", "y", "theta"]
    pinocchio.forwardKinematics(model, data, np.array([1, 2, np.cos(0.5), np.sin(0.5)]))
    assert_allclose(data.oMi[3].act(np.array([1.0, 0, 0])), (1 + np.cos(0.5), 2 + np.sin(0.5), 0))


@pytest.mark.parametrize(("link", "part"), [("shoe", "outline"), ("stake", "stake")])
def test_the_urdfs_boxes_draw_the_polygon(link, part):
    scene, boxes = load_scene(), []
    for visual in ElementTree.fromstring(scene_urdf(scene)).findall(f"link[@name='{link}']/visual"):
        (x, y, _), (*_, yaw) = (map(float, visual[0].get(key).split()) for key in ("xyz", "rpy"))
        a, b, _ = (float(size) / 2 for size in visual.find("geometry/box").get("size").split())
        box = geometry.box(x - a, y - b, x + a, y + b)
        boxes.append(affinity.rotate(box, yaw, use_radians=True))
    expected = geometry.Polygon(coordinates(getattr(scene, part)))
    assert ops.unary_union(boxes).symmetric_difference(expected).area < 0.02 * expected.area


def test_the_examples_in_the_manual_work(root, scene_from, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (root / "docs/horseshoe.md").read_text()
    scene, code = (page.split(f"```{kind}\n")[1].split("```")[0] for kind in ("yaml", "python"))
    assert scene_from(scene).mass == pytest.approx(78.5 * (0.18 * 0.16 - 0.15 * 0.1))
    exec(code, {})
    assert capsys.readouterr().out.startswith("ringer")
