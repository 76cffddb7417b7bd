"""Make the README's animation again: ``python tools/make_animation.py [FILE]``.

It simulates the program belt-pick, and photographs `scara view` at each frame's time. It needs the
extras ``view`` and ``test``, and Chromium.
"""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

SCARA = [sys.executable, "-m", "scara_control"]
TARGET = Path(__file__).resolve().parents[1] / "docs/images/belt.gif"
# The view takes in the whole table, so the picture is cut from a larger one.
VIEWPORT = {"width": 1216 + 345, "height": 912}
LEFT, TOP, WIDTH, HEIGHT = 215, 335, 640, 440
FRAME_MS, FIRST_MS, LAST_MS = 40, 3000, 6900
# A notice about drawing in software would cover the robot.
STYLE = ".mantine-Notification-root { display: none !important }"
# The page draws only when it is told to, since a frame in software is slow.
ON_DEMAND = """
    const waiting = new Map();
    let count = 0;
    window.requestAnimationFrame = draw => (waiting.set(++count, draw), count);
    window.cancelAnimationFrame = id => waiting.delete(id);
    window.drawFrame = () => {
        const due = [...waiting.values()];
        waiting.clear();
        due.forEach(draw => draw(performance.now()));
    };
"""


def draw(page: Page, frames: int) -> None:
    for _ in range(frames):
        page.wait_for_timeout(200)
        page.evaluate("drawFrame()")


def draw_until(page: Page, condition: str) -> None:
    for _ in range(300):
        draw(page, 1)
        if page.evaluate(f"Boolean({condition})"):
            return
    sys.exit(f"the page never showed {condition}")


def photograph(page: Page) -> list[Image.Image]:
    draw_until(page, "document.querySelector('#joints')")
    # These are "Play" and the two paths, which after a few cycles would hide the parts.
    for box in page.get_by_role("checkbox").all():
        box.uncheck()
    draw(page, 12)
    frames = []
    for milliseconds in range(FIRST_MS, LAST_MS, FRAME_MS):
        page.get_by_label("Go to (s)").fill(str(milliseconds / 1000))
        # The arm may be waiting, but the time slider always shows that the scene has moved on.
        slider = "document.querySelector('[role=slider]').getAttribute('aria-valuenow')"
        draw_until(page, f"Math.abs({slider} - {milliseconds / 1000}) < 1e-3")
        draw(page, 2 if frames else 12)
        clip = {"x": LEFT, "y": TOP, "width": WIDTH, "height": HEIGHT}
        frames.append(Image.open(io.BytesIO(page.screenshot(clip=clip, style=STYLE))))
    return [frame.convert("RGB") for frame in frames]


def save(frames: list[Image.Image], target: Path) -> None:
    """With one palette and no dithering, a frame stores only the pixels that changed."""
    sample = Image.new("RGB", (WIDTH, 3 * HEIGHT))
    for row, frame in enumerate((frames[0], frames[len(frames) // 2], frames[-1])):
        sample.paste(frame, (0, row * HEIGHT))
    palette = sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(target, save_all=True, append_images=rest, duration=FRAME_MS, loop=0, optimize=True)


def main(target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        subprocess.run(
            [*SCARA, "sim", "belt-pick", "--robot", "light", "--out", folder], check=True
        )
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        page = browser.new_page(viewport=VIEWPORT)
        page.set_default_timeout(120_000)
        page.add_init_script(ON_DEMAND)
        command = [*SCARA, "view", folder, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as view:
            try:
                note = view.stderr.readline()
                address = re.search(r"http://[\d.:]+", note) or sys.exit(note)
                # Viser lowers its resolution when frames are slow, unless it is fixed.
                page.goto(f"{address[0]}/?fixedDpr=1")
                frames = photograph(page)
            finally:
                view.terminate()
    save(frames, target)
    print(f"{target}: {len(frames)} frames, {target.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else TARGET)
