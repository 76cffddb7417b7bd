"""Saving results never loses a run or a user's file, and leaves nothing stale."""

import json
import os
import signal

import numpy as np
import pytest

from experiment_io import InputError, tables
from experiment_io.command import produce
from experiment_io.result import Contents, Result

VALUES = np.array([0.1, 1 / 3, 1e-300])
# How the files of version 0.1.0 begin, which wrote no list of them.
OLD_FOLDER = {
    "summary.json": '{\n  "format": 1,\n  "program": "course"\n}\n',
    "report.html": "<!DOCTYPE html>\n<title>x</title>\n<style>\n  body { color: #1c2430; }",
    "plan.csv": "t,x,y,z,yaw,vx,vy,vz,vyaw,ax,ay,az,ayaw,q.a\n",
    "view.json": '{"format": 1, "title": "x"}',
}


class Plan(Result):
    TABLE_NAME = "plan.csv"


class Tuned(Result):
    TABLE_NAME, FILE_NAMES = None, ("tuned.yaml",)


def made(kind=Result, scale=1, **more):
    columns, more = {"t": VALUES, "x": scale * VALUES}, {"report": lambda: "page"} | more
    return kind(lambda: Contents("title", {"format": 1}, {"Scale": str(scale)}, columns, **more))


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name[0] != "."}


def fill(folder, texts):
    for name, text in texts.items():
        (folder / name).write_text(text)


@pytest.mark.parametrize("has_orjson", {False, tables._HAS_ORJSON})
def test_numbers_read_back_exactly(tmp_path, monkeypatch, has_orjson):
    monkeypatch.setattr(tables, "_HAS_ORJSON", has_orjson)
    monkeypatch.setattr(tables, "_BLOCK", 2)
    made().save(tmp_path)
    assert Result.load(tmp_path).columns["x"].tolist() == VALUES.tolist()


@pytest.mark.parametrize("name", ["log.csv", "summary.json", "report.html"])
@pytest.mark.parametrize("edited", [False, True])
def test_a_users_file_is_never_replaced(tmp_path, name, edited):
    if edited:
        made().save(tmp_path)
    fill(tmp_path, {name: "mine"})
    before = files(tmp_path)
    with pytest.raises(InputError, match=f"{name}: would be replaced"):
        made(scale=2).save(tmp_path)
    with pytest.raises(InputError, match=name):
        produce(Result, lambda _: pytest.fail("the work must not begin"), tmp_path)
    assert files(tmp_path) == before


def test_an_input_is_neither_replaced_nor_removed_though_we_wrote_it(tmp_path):
    made(Plan).save(tmp_path)
    with pytest.raises(InputError, match="is an input"):
        made(Plan, inputs=[tmp_path / "plan.csv"]).save(tmp_path)
    made(inputs=[tmp_path / "plan.csv"]).save(tmp_path)
    assert {"plan.csv", "log.csv"} <= files(tmp_path).keys()


def test_stale_files_go_but_a_log_gives_way_only_to_another_table(tmp_path):
    made(files=lambda: {"view.json": "{}"}).save(tmp_path)
    fill(tmp_path, {"notes.txt": "mine"})
    made(Tuned, report=None, files=lambda: {"tuned.yaml": "a: 1"}).save(tmp_path)
    assert files(tmp_path).keys() == {"log.csv", "summary.json", "tuned.yaml", "notes.txt"}
    made(Plan).save(tmp_path)
    kept = {"tuned.yaml", "notes.txt"}
    assert files(tmp_path).keys() == {"plan.csv", "summary.json", "report.html", *kept}


def test_a_failed_write_keeps_the_earlier_results(tmp_path):
    def full_disk():
        raise OSError(28, "No space left on device")

    made().save(tmp_path)
    before = files(tmp_path)
    with pytest.raises(InputError, match="No space left"):
        made(scale=2, files=full_disk).save(tmp_path)
    assert files(tmp_path) == before
    assert not list(tmp_path.glob(".writing*"))


@pytest.mark.parametrize("stage", ["files", "report"])
def test_ctrl_c_while_saving_keeps_the_log(tmp_path, stage):
    def interrupt():
        signal.raise_signal(signal.SIGINT)
        return {}

    made().save(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        produce(Result, lambda _: made(scale=2, **{stage: interrupt}), tmp_path)
    assert Result.load(tmp_path).columns["x"].tolist() == (2 * VALUES).tolist()
    assert "report.html" not in files(tmp_path), "the earlier run's report would be false"


def test_a_run_is_rescued_from_a_folder_that_changed_meanwhile(tmp_path, monkeypatch):
    def work(_):
        fill(tmp_path, {"log.csv": "mine"})
        return made()

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(InputError, match="The results are in") as refusal:
        produce(Result, work, tmp_path)
    assert (tmp_path / "log.csv").read_text() == "mine"
    assert Result.load(str(refusal.value).rpartition(" in ")[2]).t.tolist() == VALUES.tolist()


def test_a_folder_of_the_first_release_is_taken_over(tmp_path):
    fill(tmp_path, OLD_FOLDER | {"notes.txt": "mine"})
    made().save(tmp_path)
    assert files(tmp_path).keys() == {"log.csv", "summary.json", "report.html", "notes.txt"}


def test_what_may_have_been_edited_in_such_a_folder_is_kept(tmp_path):
    edited = {"tuned.yaml": "# From `scara tune`, \nkp: mine", "robot.yaml": "mine"}
    fill(tmp_path, OLD_FOLDER | edited | {"tuned.yaml.bak": "older"})
    later = (tmp_path / "summary.json").stat().st_mtime + 600
    os.utime(tmp_path / "plan.csv", (later, later))
    made(Tuned, files=lambda: {"tuned.yaml": "new"}).save(tmp_path)
    found = files(tmp_path)
    assert (found["tuned.yaml"], found["tuned.yaml.bak"]) == ("new", "older")
    assert (found["tuned.yaml.bak1"], found["robot.yaml"]) == tuple(edited.values())
    assert found["plan.csv.bak"] == OLD_FOLDER["plan.csv"]


def test_a_list_of_files_cannot_lead_out_of_its_folder(tmp_path):
    made().save(tmp_path / "other")
    made(Plan).save(tmp_path / "out")
    checksum = json.loads((tmp_path / "other/.written.json").read_text())["sha256"]["log.csv"]
    manifest = json.loads((tmp_path / "out/.written.json").read_text())
    manifest["sha256"] |= {"../other/log.csv": checksum, str(tmp_path / "other/log.csv"): checksum}
    (tmp_path / "out/.written.json").write_text(json.dumps(manifest))
    made(Plan).save(tmp_path / "out")
    assert (tmp_path / "other/log.csv").exists()
