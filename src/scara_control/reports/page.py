"""The sections of the HTML report."""

from collections.abc import Mapping, Sequence

from experiment_io.errors import INTERRUPTED
from experiment_io.report import Section, render_report, report_style, timing_section
from scara_control.model.load import Event
from scara_control.reports import curves
from scara_control.reports.outcome import Outcome
from scara_control.reports.scene import path_figure
from scara_control.reports.summary import format_length

_MOST_TABLE_ROWS = 100


def render_page(outcome: Outcome, facts: Mapping[str, str]) -> str:
    # Ctrl-C must end the command promptly, and drawing takes seconds.
    interrupted = outcome.log is not None and outcome.log.fault == INTERRUPTED
    with report_style():
        sections = [] if interrupted else _sections(outcome)
        return render_report(outcome.title, {**facts, **note_facts(outcome.notes)}, sections)


def note_facts(notes: Sequence[str]) -> dict[str, str]:
    return {f"Note {number}": note for number, note in enumerate(notes, start=1)}


def _sections(outcome: Outcome) -> list[Section]:
    schedule, log = outcome.schedule, outcome.log
    sections = [
        Section(
            "Path",
            "The tool's path, and the arm at its start (pale) and end. A move that starts before "
            "the last one ends cuts the corner, and brings the later ones forward.",
            path_figure(outcome),
            _segment_table(outcome),
        ),
        Section(
            "Position, velocity and acceleration",
            "The planner's setpoints. Each shaded band is a move, bands overlap in a blend, and "
            "dotted lines are events.",
            curves.task_figure(schedule, outcome.task),
        ),
        Section(
            "Joint setpoints",
            "What the inverse kinematics (CLIK) made of them. Dashed lines are the joints' limits.",
            curves.joint_figure(outcome),
        ),
        Section(
            "CLIK error",
            "The planner's setpoint, minus the pose that the joint setpoints give.",
            curves.error_figure(schedule, outcome.task.time, outcome.clik.error),
        ),
    ]
    if log is not None:
        sections.append(
            Section(
                "Tracking error",
                "The planner's setpoint, minus the tool's pose in the plant.",
                curves.error_figure(schedule, outcome.task.time, outcome.tracking.error),
            )
        )
    source = "that the model needs for the setpoints" if log is None else "applied in each tick"
    text = f"The efforts {source}. Dashed lines are the limits, where those are near."
    if outcome.effort is not None:
        sections.append(Section("Efforts", text, curves.effort_figure(outcome, outcome.effort)))
    if outcome.usage.binding():
        text = (
            "How much of each limit the motion uses, after any reserve, and which is the nearest. "
            "Under the fastest timing that one binds: a better drive there would save time."
        )
        sections.append(Section("Limits", text, curves.usage_figure(schedule, outcome.usage)))
    if log is not None and (estimate := log.columns.get("estimate.payload")) is not None:
        text = "The mass that the controller finds at the tool as it moves."
        sections.append(Section("Load", text, curves.load_figure(outcome, estimate)))
    if schedule.events:
        text = "What the program does on the way, and when."
        sections.append(Section("Events", text, table=_event_table(schedule.events)))
    if log is not None and log.timing is not None:
        sections.append(timing_section(log.timing))
    return sections


def _segment_table(outcome: Outcome) -> list[list[str]]:
    schedule, segments = outcome.schedule, outcome.schedule.segments
    rows = [["Move", "Kind", "Starts (s)", "Ends (s)", "Misses its target by", "Nearest limit"]]
    for index, segment in enumerate(segments[:_MOST_TABLE_ROWS]):
        way = f"{segment.origin.name} to" if segment.moves else "at"
        miss = schedule.via_misses[index][1] if index < len(schedule.via_misses) else 0.0
        end, missed = f"{segment.end:.3f}", format_length(miss) if miss > 1e-6 else "0"
        if index >= schedule.completed:
            end, missed = "not completed", ""
        limit = outcome.usage.binding_between(segment.start, segment.end)
        name = f"{way} {segment.target.name}"
        rows.append([name, segment.kind, f"{segment.start:.3f}", end, missed, limit])
    return rows + _more(len(segments))


def _event_table(events: Sequence[Event]) -> list[list[str]]:
    rows = [["Time (s)", "Gripper", "Load (kg)", "Assumed load (kg)"]]
    for event in events[:_MOST_TABLE_ROWS]:
        loads = (f"{load.mass:g}" if load else "" for load in (event.load, event.assumed))
        rows.append([f"{event.time:.3f}", event.gripper or "", *loads])
    return rows + _more(len(events))


def _more(count: int) -> list[list[str]]:
    return [[f"and {count - _MOST_TABLE_ROWS} more"]] * (count > _MOST_TABLE_ROWS)
