"""`scara pendant` with real nodes: its page in Chromium, its guards, and the jog topics."""

import contextlib
import http.client
import json
import math
import os
import re
import subprocess
import sys
import time
from urllib.parse import urlsplit

import psutil
import pytest

LAPTOP, TABLET = {"width": 1366, "height": 680}, {"width": 800, "height": 1180}
NAME = "<img src=x onerror=alert(1)> & 'ü'"
JOB = """\
units: {length: mm, angle: deg}
start: {x: 330, y: -150, z: 200, yaw: -90}
moves:
  - line: {by: {x: 10}}
  - set: {lamp: true}
  - {line: {by: {y: 30}}, speed: 5}
  - line: {by: {z: 10}}
"""
# The view is drawn in software, so it gets frames only when a test asks for them.
FRAMES_ON_DEMAND = """if (window !== top) {
    const waiting = [];
    window.requestAnimationFrame = draw => waiting.push(draw);
    window.cancelAnimationFrame = () => {};
    window.drawFrame = () => waiting.splice(0).forEach(draw => draw(performance.now()));
}"""


@pytest.fixture(scope="module")
def pendant(ros, viser, tmp_path_factory):
    """A pendant with its simulated arm. A low rate leaves the processor to the browser."""
    folder, namespace = tmp_path_factory.mktemp("project"), f"pendant_{os.getpid()}"
    (folder / "job.yaml").write_text(JOB)
    (folder / "points.yaml").write_text("# Line 3\nunits: {length: mm, angle: deg}\n")
    (folder / "slow.yaml").write_text("/**: {ros__parameters: {rate: 200, one_process: true}}")
    words = "pendant --robot light --cell workcell --settings slow.yaml --port 0 --namespace"
    command = [sys.executable, "-m", "scara_control", *words.split(), namespace]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(command, cwd=folder, text=True, **pipes) as process:
        try:
            assert namespace in process.stdout.readline(), process.stderr.read()
            process.address = process.stdout.readline().strip()
            process.folder, process.namespace = folder, namespace
            yield process
        finally:
            process.terminate()
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in errors) == (0, False), errors


@pytest.fixture(scope="module")
def arm(pendant):
    from scara_control import Client

    with Client(pendant.namespace, timeout=120) as client:
        yield client


@pytest.fixture
def open_page(page, pendant):
    def open_(size, view=False):
        one = page if page.url == "about:blank" else page.context.new_page()
        one.set_viewport_size(size)
        one.add_init_script(FRAMES_ON_DEMAND)
        if not view:
            one.route("**/view/", lambda route: route.fulfill(body=""))
        one.goto(pendant.address)
        one.locator("#state.ready").wait_for()
        return one

    return open_


def until(condition, action=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        action()


def rests(arm):
    until(lambda: arm.status.state == "ready")
    return arm.pose


def shows(page, selector, text):
    page.locator(selector, has_text=text).first.wait_for()


def hold(page, key, condition):
    """A busy machine breaks a hold off, as it should, so the key is pressed until it has worked."""

    def press():
        if not page.locator(".held").count():
            page.mouse.up()
            page.get_by_role("button", name=key).hover()
            page.mouse.down()
        page.wait_for_timeout(100)

    until(condition, press)


def check_layout(page, name):
    """With PENDANT_SCREENSHOTS set to a folder, keep a picture too."""
    assert page.evaluate(
        """() => {
        const {left, top, right, bottom} = document.getElementById("stop").getBoundingClientRect();
        return top >= 0 && right <= innerWidth && document.body.scrollWidth <= innerWidth
            && document.elementFromPoint((left + right) / 2, (top + bottom) / 2).id === "stop";
        }"""
    )
    if folder := os.environ.get("PENDANT_SCREENSHOTS"):
        for _ in range(8):
            page.frames[1].evaluate("window.drawFrame?.()")
            page.wait_for_timeout(500)
        for button in page.frames[1].locator(".mantine-Notification-closeButton").all():
            button.dispatch_event("click")
        page.wait_for_timeout(1000)
        page.screenshot(path=f"{folder}/{name}.png")


def test_jog_and_teach_on_a_laptop(open_page, pendant, arm):
    page, start = open_page(LAPTOP, view=True), rests(arm)
    hold(page, "+ x", lambda: arm.pose[0] > start[0] + 0.004)
    page.mouse.up()
    here = rests(arm)
    assert here[1:] == pytest.approx(start[1:], abs=5e-4)

    page.select_option("#size", "1")
    page.get_by_role("button", name="− z").click()
    until(lambda: arm.pose[2] == pytest.approx(here[2] - 0.001, abs=5e-5))
    page.locator("#state.ready").wait_for()
    page.fill("#name", NAME)
    page.click("#save")
    shows(page, "#points button", NAME)
    text = (pendant.folder / "points.yaml").read_text("utf-8")
    taught = [float(x) / 1000 for x in re.search(r"x: (\S+), y: (\S+), z: (\S+),", text).groups()]
    assert (text[:9], taught) == ("# Line 3\n", pytest.approx(arm.pose[:3], abs=1e-4))
    assert page.locator("img").count() == 0

    page.select_option("#size", "0")
    page.select_option("#speed", "100")
    # The limit is named as soon as it lies ahead, so the button stays down until the arm is there.
    named = page.locator("#obstruction", has_text="Joint slide is at its")
    hold(page, "− z", lambda: arm.pose[2] < 0.082 and named.count())
    page.mouse.up()
    assert rests(arm)[2] == pytest.approx(0.08, abs=2e-3)
    check_layout(page, "jog")

    page.click("#points button")
    shows(page, "#facts", f"To the point {NAME}")
    page.click("#run")
    shows(page, "#outcome", "Done")
    assert arm.pose[:3] == pytest.approx(taught, abs=5e-4)


def test_step_run_stop_and_go_on_at_a_tablet(open_page, pendant, arm):
    page = open_page(TABLET, view="PENDANT_SCREENSHOTS" in os.environ)
    page.click("text=Programs")
    page.select_option("#program", "job.yaml")
    shows(page, "#facts", "slow travel to its start")
    (pendant.folder / "job.yaml").write_text(JOB + "# changed\n")
    page.click("#step")
    shows(page, "#said", "the program has changed since the preview")
    for x, line in ((0.33, "start:"), (0.34, "y: 30")):
        page.click("#step")
        until(lambda x=x: abs(arm.pose[0] - x) < 2e-4)
        shows(page, "#outcome", "Waiting for Step or Run")
        shows(page, "#listing .current", line)
    shows(page, "#signals button", "lamp: on")

    watcher = open_page(TABLET)
    shows(watcher, "#control", "Another page has control")
    assert watcher.is_disabled("#reset")
    page.click("#run")
    until(lambda: arm.pose[1] > -0.149)
    watcher.keyboard.press("Escape")
    shows(page, "#fault", "a stop was requested")
    until(lambda: arm.status.state == "stopped")
    assert arm.pose[1] < -0.121
    watcher.close()
    check_layout(page, "fault")
    page.click("#reset")
    page.click("#recover")
    shows(page, "#outcome", "Done")
    assert arm.pose[:3] == pytest.approx((0.34, -0.12, 0.21), abs=5e-4)


def test_closing_the_tab_ends_a_jog_and_frees_the_control(open_page, arm):
    page, start = open_page(LAPTOP), rests(arm)
    other = open_page(LAPTOP)
    page.bring_to_front()
    page.select_option("#speed", "5")
    hold(page, "− x", lambda: arm.pose[0] < start[0] - 0.001)
    page.close()
    rests(arm)
    other.click("text=Take control")
    shows(other, "#control", "Give up control")


def test_only_its_own_page_with_the_token_is_answered(pendant):
    address = urlsplit(pendant.address)
    listening = [c.laddr for c in pendant.net_connections("tcp") if c.status == "LISTEN"]
    assert {place.ip for place in listening} == {"127.0.0.1"}
    (view_port,) = {place.port for place in listening} - {address.port}
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="

    def status(path, headers, port=address.port):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        try:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status
        finally:
            connection.close()

    own = {"Origin": f"http://{address.netloc}"}
    for name, how, answer in (
        *((name, {}, 200) for name in ("", "pendant.js", "view/")),
        *((name, upgrade, 101) for name in ("socket", "view")),
    ):
        assert status(address.path + name, how | own) == answer
        for path in (f"/{name}", f"{address.path[:-2]}/{name}"):
            assert status(path, how | own) == 403
        for stranger in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "a.test"}):
            assert status(address.path + name, how | stranger) == 403
    assert status(address.path + "../server.py", {}) == 403
    assert status("/", upgrade, view_port) == status(address.path, upgrade, view_port) == 403


def test_requests_that_are_late_wrong_or_from_a_watcher_move_nothing(pendant, arm):
    from websockets.sync.client import connect

    def ask(socket, request):
        socket.send(request if isinstance(request, str) else json.dumps(request))
        return next(m["said"] for m in map(json.loads, socket) if "said" in m)

    url, start = pendant.address.replace("http", "ws", 1) + "socket", rests(arm)
    with connect(url, proxy=None) as first, connect(url, proxy=None) as second:
        first.send('{"do": "take_control"}')
        seen = next(m["seen"] for m in map(json.loads, first) if m.get("control") == "mine")
        jog = {"axes": "root", "index": 0, "speed": 25, "touch": [], "seen": seen}
        step = jog | {"do": "step", "size": 1}
        assert "only watches" in ask(second, step)
        assert "another page has control" in ask(second, {"do": "take_control"})
        first.send(json.dumps(jog | {"do": "hold", "seen": seen - 0.3}))
        assert "held up on its way" in ask(first, step | {"seen": seen - 3})
        assert "needs valid values" in ask(first, step | {"speed": math.nan})
        assert "cannot do" in ask(first, {"do": "look_at_the_files"})
        assert "is not JSON" in ask(first, "{")
    assert arm.pose == pytest.approx(start, abs=1e-4)


def test_python_and_a_joystick_jog_too(pendant, arm, root):
    from geometry_msgs.msg import TwistStamped

    from scara_control.pendant.serving import running_experiment

    found = running_experiment(arm, {})
    assert (found.robot.name, found.settings.loop.rate) == ("light_scara", 200)
    assert found.settings.planner.cell == "workcell"

    (example,) = re.findall(r"```python\n(.*?)```", (root / "docs/pendant.md").read_text(), re.S)
    names = {"Client": lambda _: contextlib.nullcontext(arm)}
    exec(example.partition("\n")[2], names)
    assert isinstance(names["blocked_by"], str)

    wrist = arm.joints["wrist"]
    until(
        lambda: arm.joints["wrist"] > wrist + 0.02,
        lambda: arm.jog_joints({"wrist": 0.2}, seconds=1),
    )
    until(lambda: "there is no joint 'hip'" in arm.jog_joints({"hip": 1}))

    start, twist = rests(arm), TwistStamped()
    twist.header.frame_id, twist.twist.linear.x = "flange", 0.02
    joystick = arm._node.create_publisher(TwistStamped, "jog", 1)
    until(
        lambda: math.dist(arm.pose, start) > 0.003,
        lambda: (joystick.publish(twist), time.sleep(0.04)),
    )
    x, y, *_ = rests(arm)
    assert math.atan2(y - start[1], x - start[0]) == pytest.approx(start[3], abs=0.05)
