"""The 3D view and the reports, in a real browser."""

import io
import json
import re
import signal
import threading
import time

import numpy as np
import psutil
import pytest
from PIL import Image

from motion_view.recording import Recording
from motion_view.viewer import Viewer
from plant_ros.deployment import Deployment

pytestmark = pytest.mark.usefixtures("viser")


def address(command):
    line = next(line for line in command.stderr if line.startswith("note:") and "http" in line)
    return re.search(r"http://[\d.:]+", line)[0]


def server_of(parent):
    (server,) = (child for child in parent.children() if "motion_view.server" in child.cmdline())
    return server


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def joints_shown(page):
    words = page.inner_text("#joints").split()
    return dict(zip(words[::3], map(float, words[1::3]), strict=True))


def shows(page, joints):
    return joints_shown(page) == pytest.approx(joints, abs=6e-5)


def pixels_of(page, color):
    """Count the pixels that are about this colour, left of the panel."""
    hidden = ".mantine-Notification-root { display: none !important }"
    shot = page.screenshot(clip={"x": 0, "y": 0, "width": 380, "height": 400}, style=hidden)
    image = np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int)
    return (np.abs(image - list(bytes.fromhex(color[1:]))).max(axis=2) < 40).sum()


@pytest.mark.parametrize("system", ["cart_pendulum", "horseshoe"])
def test_a_saved_run_plays(blind_page, spawn, saved, system, module):
    blind_page.goto(address(spawn(module, "view", saved(system), "--port", 0)))
    first = joints_shown(blind_page)
    until(lambda: joints_shown(blind_page) != first)


@pytest.mark.parametrize("system", ["scara"])
def test_the_slider_replays_the_log_on_loopback(page, spawn, saved, system, module, read_table):
    folder = saved(system)
    log, stage = read_table(folder / "log.csv"), json.loads((folder / "view.json").read_text())
    command = spawn(module, "view", folder, "--port", 0)
    page.goto(address(command))
    server = server_of(command)
    assert {connection.laddr.ip for connection in server.net_connections()} == {"127.0.0.1"}

    def go_to(key, row):
        page.get_by_role("slider").press(key)
        until(lambda: shows(page, {j: log[stage["prefix"] + j][row] for j in stage["joints"]}))

    # It plays by itself, and stops when the slider is touched.
    first = joints_shown(page)
    until(lambda: joints_shown(page) != first)
    assert page.get_by_text("A simulation").is_visible()
    page.get_by_label("Go to (s)").press("Control+a")
    page.keyboard.type("1.25", delay=200)
    until(lambda: page.get_by_role("slider").get_attribute("aria-valuenow") == "1.25")
    page.get_by_role("checkbox").first.check()
    until(lambda: page.get_by_role("slider").get_attribute("aria-valuenow") != "1.25")
    # At the slider's very start this key changes nothing, so it may take another press.
    play = page.get_by_role("checkbox").first
    until(lambda: page.get_by_role("slider").press("ArrowLeft") or not play.is_checked())
    go_to("Home", 0)
    color = stage["traces"][0]["color"]
    # The panel's text comes some frames before the picture.
    for _ in range(4):
        page.evaluate("new Promise(drawn => requestAnimationFrame(drawn))")
    without_path = pixels_of(page, color)
    go_to("End", -1)
    until(lambda: pixels_of(page, color) > without_path + 150)

    command.send_signal(signal.SIGINT)
    assert command.wait(120) == 0
    assert not server.is_running()


def test_a_run_moves_the_live_view_and_ctrl_c_ends_both(ros, blind_page, spawn, tmp_path):
    (tmp_path / "slow.csv").write_text("t,x,y,z\n0,0.8,0,0.5\n20,0.8,0,0.1\n")
    command = spawn(
        "scara_control", "run", tmp_path / "slow.csv", "--lockstep", "--view", "--out", tmp_path
    )
    blind_page.goto(address(command))
    until(lambda: 0.5 < joints_shown(blind_page)["d3"] < 0.9)
    assert blind_page.get_by_text("Live", exact=True).is_visible()
    server = server_of(command)
    assert server.nice() > 0
    command.send_signal(signal.SIGINT)
    assert command.wait(120) == 130
    assert not server.is_running()
    assert Recording.read(tmp_path).position[-1, 2] > 0.5


def test_the_live_view_draws_the_parts_that_are_there(saved):
    from motion_view.server import LocalServer
    from motion_view.shows import LiveShow

    server = LocalServer("127.0.0.1", 0, verbose=False)
    try:
        show = LiveShow(server, Recording.read(saved("horseshoe")).stage)
        show.show_parts([[0, 0, 0, 0, 1, 1, 1, 0, 1, 0]] * 2)
        show.show_parts([[1, 2, 3, np.pi, 0.4, 0.5, 0.6, 1, 0, 0]])
        first, second = (server.scene.get_handle_by_name(f"/parts/{n}") for n in range(2))
        assert (first.visible, second.visible, tuple(first.color)) == (True, False, (255, 0, 0))
        assert [*first.position, *first.wxyz] == pytest.approx([1, 2, 3, 0, 0, 0, 1])
        assert first.dimensions == pytest.approx((0.4, 0.5, 0.6))
    finally:
        server.stop()


def test_a_frozen_or_dead_viewer_never_holds_up_a_run(saved, monkeypatch):
    monkeypatch.setattr("motion_view.viewer._SECONDS_FOR_PAGE", 0.0)
    stage = Recording.read(saved("horseshoe")).stage
    with Viewer(True, port=0) as viewer:
        forward = viewer.follow(stage, Deployment("/unused", False, False)).on_position
        server = server_of(psutil.Process())
        server.suspend()
        # Far more than a pipe holds.
        run = threading.Thread(target=lambda: [forward((0.0, 0.0, 0.0)) for _ in range(50_000)])
        run.start()
        run.join(120)
        stuck = run.is_alive()
        server.kill()
        assert not stuck
        until(lambda: server.status() == psutil.STATUS_ZOMBIE)
        forward((0.0, 0.0, 0.0))


def test_sim_replays_at_once_and_the_viewer_dies_with_a_killed_command(spawn, tmp_path):
    command = spawn(
        "cart_pendulum_sim", "sim", "free", "--duration=0.1", "--view", "--out", tmp_path
    )
    assert address(command).startswith("http://127.0.0.1:")
    assert (tmp_path / "report.html").is_file()
    server = server_of(command)
    command.kill()
    # The viewer shares this pipe, which therefore ends only when the viewer does.
    assert command.communicate(timeout=120)[1] == "", server


def test_a_report_draws_its_figures_and_plays(page, saved, system):
    page.goto((saved(system) / "report.html").as_uri() + "#t=0")
    sizes = "figures => figures.map(figure => figure.naturalWidth ?? figure.getBBox().width)"
    assert min(page.eval_on_selector_all("img, figure > svg", sizes)) > 100

    def picture():
        return page.locator("canvas").first.evaluate("canvas => canvas.toDataURL()")

    start = picture()
    page.get_by_role("button", name="Play").first.click()
    until(lambda: picture() != start)
    page.get_by_label("Time", exact=True).first.press("Home")
    until(lambda: picture() == start)
