"""The reports in a browser: legible on a phone, with charts that show the data and zoom."""

import pytest

import scara_control as api

PROGRAM = "start: {x: 0.8, y: 0, z: 0.3}\nmoves: [{line: {y: -0.05, z: 0.35}, duration: 0.4}]\n"
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll('svg text:not(:empty)')]
    .map(text => text.getBoundingClientRect().height))"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "move.yaml").write_text(PROGRAM)
    return tmp_path / "move.yaml"


def test_reports_fit_a_phone_with_long_names(page, program, root, tmp_path):
    urdf = (root / "urdf/course_scara.urdf").read_text()
    (tmp_path / "arm.urdf").write_text(urdf.replace("theta", "a_very_long_name_of_a_joint_" * 2))
    options = {"robot": tmp_path / "arm.urdf"}
    page.set_viewport_size({"width": 390, "height": 800})
    for result in (
        api.simulate(program, **options),
        api.compare(program, controller=["pd", "adaptive"], **options),
        api.sweep(program, runs=2, jobs=1, **options),
    ):
        page.goto((result.save(tmp_path / "out") / "report.html").as_uri() + "#t=0")
        assert page.locator("dt").first.inner_text() == "Result"
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert 11 < page.evaluate(SMALLEST_TEXT) < 20


def test_a_chart_reads_true_and_zooms_all_others(page, program, tmp_path):
    page.goto((api.plan(program).save(tmp_path) / "report.html").as_uri() + "#t=0")
    position, velocity = (
        page.get_by_label(name, exact=True) for name in ("position (m)", "velocity (m/s)")
    )
    position.scroll_into_view_if_needed()
    z = position.locator("path[stroke='#009e73']").bounding_box()
    page.mouse.move(z["x"] + z["width"] / 2, z["y"] + z["height"] / 2)
    read = position.locator("text").last.text_content().split(", ")
    assert list(map(float, read)) == pytest.approx([0.2, 0.325], abs=0.01)

    def times():
        texts = velocity.locator("text[text-anchor=middle]").all_text_contents()
        return [float(text) for text in texts if text[0].isdigit()]

    page.mouse.down()
    page.mouse.move(z["x"] + 0.75 * z["width"], z["y"])
    page.mouse.up()
    assert 0.19 < min(times()) < max(times()) < 0.31
    page.get_by_text("Zoom out").click()
    assert min(times()) == 0
