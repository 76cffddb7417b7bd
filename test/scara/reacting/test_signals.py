"""Signals and decisions: what a program does with them, and what it may say."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scara_control
from experiment_io.errors import InputError, RefusedError
from scara_control.cell.cell_file import parse_cell
from scara_control.programs.loading import load_program
from scara_control.simulation.scripts import read_inputs, read_parts

ASIDE, BACK = "{line: {y: -80}}", "{line: {y: -100}}"


def test_a_wait_holds_the_arm_until_its_input_comes(shop):
    script = [(0.0, {"go": False}), (0.2, {"go": True})]
    log, tool = shop.simulate(f"[{{wait: go, timeout: 1}}, {ASIDE}]", script)
    assert log.task.time[np.argmax(tool[:, 1] > -99.99)] == pytest.approx(0.21, abs=0.01)
    assert (log.fault, round(tool[-1, 1])) == (None, -80)
    assert log.figures["production"]["waited_for_s"] == {"go": pytest.approx(0.2, abs=0.01)}


@pytest.mark.parametrize(
    ("item", "fault"),
    [
        ("{wait: go, timeout: 0.1}", "'go' did not come in time (the timeout is 0.1 s); the input"),
        ("{wait: not go, timeout: 0.1}", "'not go' did not come in time"),
        ("{wait: go}", "the program waits for go, which nothing in the simulation will give"),
        (f"{{if: not go, then: [{ASIDE}], else: [{ASIDE}]}}", "the input 'go' has no value"),
    ],
)
def test_an_input_that_is_missing_is_neither_true_nor_false(shop, item, fault):
    log, tool = shop.simulate(f"[{item}, {ASIDE}]")
    assert log.fault.startswith(f"job.yaml, line 2: {fault}")
    assert np.ptp(tool, axis=0).max() < 0.01


def test_an_input_that_goes_stale_ends_a_guarded_move(shop):
    cell = "inputs: {touch: {max_age: 0.1}}"
    job = shop.start(shop.program("[{line: {z: 100}, speed: 100, until: touch}]", cell=cell))
    job.until(lambda: job.goal.state == "running").loop.cell.set_input("touch", False)
    assert (job.finish(), "'touch' is stale" in job.goal.reason) == ("aborted", True)
    assert 180 < job.pose[2] < 195


@pytest.mark.parametrize(
    ("name", "cause"),
    [("Vacuum", "'Vacuum' and 'vacuum' differ only in case"), ("vaccum", "did you mean 'vacuum'")],
)
def test_a_misspelt_signal_is_refused(tmp_path, name, cause):
    (tmp_path / "cell.yaml").write_text("outputs: {vacuum: /io/valve}")
    (tmp_path / "job.yaml").write_text("moves: [{line: {by: {z: 0.01}}, set: {" + name + ": on}}]")
    with pytest.raises(InputError, match=cause):
        scara_control.plan(tmp_path / "job.yaml", cell=tmp_path / "cell.yaml")


def test_a_timeout_can_be_handled(shop):
    log, tool = shop.simulate(f"[{{wait: go, timeout: 0.05, else: [{ASIDE}]}}]")
    assert (log.fault, round(tool[-1, 1])) == (None, -80)


@pytest.mark.parametrize("presets", [None, "denso"])
def test_until_brakes_on_the_path_and_remembers_where_the_signal_came(shop, presets):
    moves = "[{line: {by: {z: -100}}, speed: 100, until: touch, else: [fail: nothing]}, "
    moves += "{line: {point: touch, by: {z: 10}}}]"
    script = [(0.0, {"touch": False}), (0.45, {"touch": True})]
    log, tool = shop.simulate(moves, script, presets=presets)
    touched = tool[450, 2]
    assert (log.fault, 110 < tool[:, 2].min() < touched - 1) == (None, True)
    assert tool[-1, 2] == pytest.approx(touched + 10, abs=0.25)
    assert np.ptp(tool[:, :2], axis=0).max() < 0.05


def test_outputs_on_the_way_come_at_their_points_and_do_not_slow_the_move(shop):
    sets = "[{glue: on, after: 20}, {fan: on, after: 50%}, {glue: off, before: 30}]"
    log, tool = shop.simulate(f"[{{line: {{y: 100}}, speed: 500, set: {sets}}}]")
    places = [(e.outputs, tool[round(e.time * 1e3), 1]) for e in log.events]
    wanted = [(("glue", True), -80), (("fan", True), 0), (("glue", False), 70)]
    assert places == [((change,), pytest.approx(y, abs=0.3)) for change, y in wanted]
    assert len(tool) == len(shop.prepare("[{line: {y: 100}, speed: 500}]")[1].joints)


def test_retries_counters_and_routines(shop):
    head = "start: [350, -100, 200, 0]\nroutines: {poke: [{set: {poke: on}}, {count: pokes}]}"
    moves = "[{retry: 3, moves: [call: poke], until: ok, else: [set: {alarm: on}]}, "
    moves += "{while: pokes < 5, moves: [call: poke]}, {retry: 2, moves: [dwell: 0], until: ok}]"
    log, _ = shop.simulate(shop.program(moves, head), [(0.0, {"ok": False})])
    assert [e.outputs[0][0] for e in log.events] == ["poke"] * 3 + ["alarm"] + ["poke"] * 2
    assert log.fault.endswith("'ok' was not so after 2 tries")


def test_a_branch_that_is_seldom_taken_is_checked_before_anything_moves(shop):
    far = "{retry: 3, moves: [dwell: 0], until: ok, else: [line: {x: 900, y: 0, z: 200}]}"
    with pytest.raises(RefusedError, match="reach"):
        shop.prepare(f"[{ASIDE}, {far}]")
    # Only the way through the branch passes the post.
    cell = "obstacles: {post: {cylinder: {radius: 5, length: 150}, at: {x: 400, z: 75}}}"
    moves = "[{if: ok, then: [], else: [line: {x: 450}]}, {line: [350, 100, 100]}]"
    with pytest.raises(scara_control.CollisionError):
        shop.prepare(shop.program(moves, "start: [350, -100, 100, 0]", cell))


def test_a_part_is_checked_on_the_way_that_picks_it(shop):
    cell = "obstacles: {bar: {box: [40, 10, 10], at: {x: 350, z: 170}}}"
    pick = "{payload: {mass: 0.1, shape: {box: [10, 10, 40], at: {z: -20}}}}"
    moves = f"[{{if: ok, then: [{pick}, {BACK}], else: [line: {{y: 100}}]}}"
    shop.prepare(shop.program(moves + "]", cell=cell))
    with pytest.raises(scara_control.CollisionError, match="part"):
        shop.prepare(shop.program(moves + ", {line: {y: 100}}]", cell=cell))


def test_a_program_without_an_end_keeps_only_its_last_minutes(shop, monkeypatch):
    for module in ("simulation.reacting", "execution.sequencing.record"):
        monkeypatch.setattr(f"scara_control.{module}.KEPT_SECONDS", 0.3)
    moves = "[{line: {y: -80}, gripper: close}, {line: {y: -100}, gripper: open}]"
    job = shop.start(f"[{{repeat: forever, moves: {moves}}}]")
    log = job.until(lambda: len(job.events) == 13).log(None)
    assert len(log.position) <= 360
    assert len(job.record.entries) < 15
    assert log.figures["production"]["parts"] == 6


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ("[wait: 2]", "use 'dwell'"),
        ("[{wait: a, else: []}]", "runs after the 'timeout'"),
        ("[{if: a and b, then: []}]", "must name a signal"),
        ("[{while: true, moves: []}]", "repeat: forever"),
        ("[count: parts, {if: part > 1, then: []}]", "nothing counts 'part'; did you mean"),
        ("[count: parts, {if: parts, then: []}]", "is a counter"),
        ("[set: {a: maybe}]", "true"),
        ("[set: {a: on, after: 5}]", "for a 'set' on a move"),
        ("[set: {my valve: on, 2: off}]", "cannot be a name"),
        ("[call: a]\nroutines: {a: [call: a]}", "calls itself"),
        ("[{track: belt, moves: [dwell: 1]}]", "must go to the part"),
        ("[{track: belt, moves: [line: belt, line: [1, 2, 3]]}]", "after 'track'"),
        ("[{track: belt, moves: [line: belt, wait: a]}]", "after 'track'"),
        ("[{if: a, then: [tool: b]}]\ntools: {b: {z: 1}}", "end with the tool"),
    ],
)
def test_a_bad_item_is_named_with_its_line(shop, moves, message):
    with pytest.raises(InputError, match=rf"job.yaml, line \d.*{message}"):
        shop.program(moves)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("inputs: {a: 'no topic'}", "not the name of a topic"),
        ("conveyors: {b: {origin: {}, window: [0, 1]}}", "'speed' or an 'encoder'"),
        ("conveyors: {b: {origin: {}, window: [1, 0], speed: 1}}", "from, to"),
        ("conveyors: {b: {origin: {}, window: [0, 1], encoder: e}}", "'scale'"),
    ],
)
def test_a_bad_device_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=f"cell, line 1.*{message}"):
        parse_cell(text, "cell")


def test_scripts_read_as_people_save_them(tmp_path):
    file = tmp_path / "script.csv"
    file.write_bytes("t [ms];A;b;Notes\r\n0;FALSE;1,0;hi\r\n500;1;\r\n".encode("utf-16"))
    assert read_inputs(file, ["a", "b"]) == [(0.0, {"a": False, "b": True}), (0.5, {"a": True})]
    file.write_text("x [mm], y [mm], yaw [deg], t\n350, -500, 90, 2\n")
    assert_allclose(read_parts(file), [(2, 0.35, -0.5, np.pi / 2)])
    file.write_text("t,x,y,yaw\n2,350,-500,0\n")
    with pytest.raises(InputError, match=r"line 2.*'x \[mm\]'"):
        read_parts(file)


def test_the_command_scripts_inputs_and_a_timeout_is_status_4(scara, tmp_path):
    (tmp_path / "job.yaml").write_text("moves: [set: {lamp: on}, {wait: go, timeout: 0.1}]")
    for rows, status in (("0,0\n0.05,1", 0), ("0,0", 4)):
        (tmp_path / "in.csv").write_text(f"t,go\n{rows}\n")
        scara("sim", "job.yaml", "--inputs", "in.csv", "--out", "out", status=status, cwd=tmp_path)
        (event,) = scara_control.load_result(tmp_path / "out").summary["events"]
        assert event["set"] == {"lamp": True}


def test_the_tray_job_is_short_and_rejects_and_retries(root):
    assert len((root / "config/programs/tray-job.yaml").read_text().splitlines()) < 40
    text = (
        load_program("tray-job").to_yaml().replace("for_each: tray", "for_each: tray\n    from: 23")
    )
    text = text.replace("picks: 0.1, bad_parts: 0.1", "picks: 0.4, bad_parts: 0.4")
    program = scara_control.programs.program.parse_program(
        text.replace("fill: 1.0", "fill: 0"), "job"
    )
    summary = scara_control.simulate(program, robot="light", settings={"rate": 500}).summary
    figures = summary["production"]
    assert (summary["fault"], figures["placed_at"]["tray"]) == (None, 2)
    assert figures["picks"] > figures["parts"] == 2 + figures["counters"]["rejects"] > 2


@pytest.mark.parametrize(
    ("order", "cells"),
    [
        ("rows", [(0, 0), (1, 0), (2, 0), (0, 1), (1, 1), (2, 1)]),
        ("columns", [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1)]),
        ("snake-rows", [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (0, 1)]),
        ("snake-columns", [(0, 0), (0, 1), (1, 1), (1, 0), (2, 0), (2, 1)]),
    ],
)
def test_a_pallet_from_three_corners_may_be_skewed_and_tilted(shop, order, cells):
    first, row, column = np.array([[300, 0, 100], [50, 5, 1], [-8, 40, -0.5]])
    corners = [point.tolist() for point in (first, first + 2 * row, first + column)]
    head = f"pallets: {{tray: {{corners: {corners}, counts: [3, 2], order: {order}}}}}"
    steps = shop.program("[{for_each: tray, from: 2, moves: [line: tray]}]", head).steps[1:]
    points = [1e3 * np.add(step.target.pose[:3], step.target.by[:3]) for step in steps]
    assert_allclose(points, [first + i * row + j * column for i, j in cells[1:]])


@pytest.mark.parametrize(
    ("corners", "message"),
    [
        ("[[0, 0, 0], [100, 0, 0], [100, 60, 0]]", "between the other two"),
        ("[[0, 0, 0], [100, 0, 0], [100, 0, 0]]", "from square"),
        ("[[0, 0, 0], [100, 0, 40], [0, 60, 0]]", "tilt the pallet by 22"),
    ],
)
def test_corners_that_are_plainly_wrong_are_refused(shop, corners, message):
    with pytest.raises(InputError, match=message):
        shop.program("[dwell: 1]", f"pallets: {{tray: {{corners: {corners}, counts: [3, 2]}}}}")
