"""The numbers that a report's animation is drawn from."""

import json
import re

import numpy as np

from experiment_io.animation import Animation, Scene, Shape
from experiment_io.report import Section, render_report

TIME = np.arange(4001) / 1000
# A spinning body that bounces at 1.234 s.
POSE = np.c_[np.abs(TIME - 1.234), np.sin(3 * TIME), 20 * TIME]


def report(title):
    shapes = [
        Shape("polygon", [(0, 0), (0.2, 0), (0, 0.1)], "black", pose=POSE),
        Shape("dots", [(0, -0.5)], "red", since=1.234),
    ]
    animation = Animation([Scene(title, TIME, shapes, (-1, 3, -1, 1))])
    return render_report("Title", {}, [Section("Motion", "", animation=animation)])


def test_few_rows_restore_the_motion_to_a_pixel_and_keep_the_bounce():
    data = json.loads(re.search(r"parentNode, (.*)\);</script>", report("A throw"))[1])
    body, contact = data["scenes"][0]["shapes"]
    rows = np.array(body["pose"])
    assert len(rows) < 200
    assert 1.234 in rows[:, 0]
    for column in range(3):
        assert (
            np.abs(np.interp(TIME, rows[:, 0], rows[:, column + 1]) - POSE[:, column]).max() < 4e-3
        )
    assert (contact["since"], contact["points"]) == (1.234, [[0, 0, -0.5]])


def test_the_page_is_self_contained_and_a_title_stays_text():
    page = report("</script><b>")
    assert "<b>" not in page
    assert not re.search("https?:|src=", page)
