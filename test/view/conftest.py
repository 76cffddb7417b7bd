"""Saved runs of the three systems, and a headless browser that may only reach this machine."""

import functools
import importlib.util
import os
import re
import shutil

import pytest

# The module of each system, and a task for it.
SYSTEMS = {
    "scara": ("scara_control", "course"),
    "cart_pendulum": ("cart_pendulum_sim", "swing-up"),
    "horseshoe": ("horseshoe_sim",),
}
# Drawn in software at full rate, a page would take every core.
FEW_FRAMES = """
    window.requestAnimationFrame = draw => setTimeout(() => draw(performance.now()), 300);
    window.cancelAnimationFrame = clearTimeout;
"""
# Most of the rest goes into compiling shaders, which happens when they first draw.
NO_DRAWING = """for (const call of ["drawArrays", "drawElements"]) {
    for (const end of ["", "Instanced"]) WebGL2RenderingContext.prototype[call + end] = () => {};
}"""


def require(found, what):
    """Skip without it, except in CI, where that would leave the view untested."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


@pytest.fixture(scope="session")
def viser():
    require(importlib.util.find_spec("viser"), "the extra 'view'")


@pytest.fixture(params=SYSTEMS)
def system(request):
    return request.param


@pytest.fixture
def module(system):
    return SYSTEMS[system][0]


@pytest.fixture(scope="session")
def saved(command, tmp_path_factory):
    """Return the folder of a system's simulation, which has a bag if the extra is there."""

    @functools.cache
    def simulate(system):
        (module, *task), folder = SYSTEMS[system], tmp_path_factory.mktemp(system)
        bag = ["--bag"] if importlib.util.find_spec("rosbags") else []
        command(module, "sim", *task, "--out", folder, *bag)
        return folder

    return simulate


@pytest.fixture(scope="module")
def browser():
    require(importlib.util.find_spec("playwright"), "playwright")
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = require(next(filter(None, found), None), "Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Without a graphics card, WebGL has to be drawn in software.
        yield playwright.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def page(browser):
    """A page that fails its test by a script's error, or by asking for anything from outside."""
    context = browser.new_context(viewport={"width": 720, "height": 400})
    context.set_default_timeout(120_000)
    context.add_init_script(FEW_FRAMES)
    page, problems = context.new_page(), []
    outside = re.compile(r"^(?!(http|ws)://127\.0\.0\.1:|file:|data:|blob:)")
    context.route(outside, lambda route: (problems.append(route.request.url), route.abort()))
    page.on("websocket", lambda socket: outside.match(socket.url) and problems.append(socket.url))
    page.on("pageerror", problems.append)
    yield page
    context.close()
    assert problems == []


@pytest.fixture
def blind_page(page):
    """For a test that reads a 3D page's text, and none of its pixels."""
    page.context.add_init_script(NO_DRAWING)
    return page
