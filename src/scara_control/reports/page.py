"""The sections of the report of a plan or a run."""

import dataclasses
from collections.abc import Mapping, Sequence

from experiment_io.charts import Band, Chart
from experiment_io.report import Section, note_facts, render_report, timing_section
from scara_control.execution.log import RunLog
from scara_control.model.load import Event
from scara_control.reports import curves, settling
from scara_control.reports.cell_picture import encounter_picture
from scara_control.reports.outcome import Outcome
from scara_control.reports.production import production_sections
from scara_control.reports.scene import LONGEST_ANIMATION, path_animation
from scara_control.reports.timing_laws import timing_law_charts
from scara_control.reports.tracking import format_length

_MOST_TABLE_ROWS, _MOST_BANDS = 100, 2000


def render_page(outcome: Outcome, facts: Mapping[str, str]) -> str:
    sections = [_path_section(outcome), *_result_sections(outcome), *_setpoint_sections(outcome)]
    sections[1:1] = production_sections(outcome)
    if least := outcome.plan.clearance:
        text = f"The planned arm where it is nearest to the cell: {facts['Least clearance']}."
        picture = encounter_picture(least, outcome.joints.position)
        sections.insert(1, Section("Least clearance", text, animation=picture))
    if outcome.log and outcome.log.timing:
        sections.append(timing_section(outcome.log.timing))
    text = "A move that starts before the last one ends cuts the corner at their waypoint."
    sections.append(Section("Moves", text, table=_segment_table(outcome)))
    if events := outcome.schedule.events:
        text = "What the program does on the way, and when."
        sections.append(Section("Events", text, table=_event_table(events)))
    return render_report(outcome.title, {**facts, **note_facts(outcome.notes)}, sections)


def _path_section(outcome: Outcome) -> Section:
    text = "The planned path is blue, and the tool leaves a red trace. The arm is schematic."
    if outcome.joints.time[-1] > LONGEST_ANIMATION:
        text += f" The first {LONGEST_ANIMATION:g} s are shown."
    return Section("Path", text, animation=path_animation(outcome))


def _result_sections(outcome: Outcome) -> list[Section]:
    log = outcome.log
    sections = _error_sections(outcome, log) if log else []
    sections += _settling_sections(outcome) if log else []
    if outcome.effort is not None:
        source = "that the model needs for the setpoints" if log is None else "applied in each tick"
        text = f"The efforts {source}. Dashed lines are the limits, where those are near."
        charts = curves.effort_charts(outcome, outcome.effort)
        sections.append(_over_time(outcome, "Efforts", text, charts, 2))
    if outcome.usage.binding():
        text = (
            "How much of each limit the motion uses, after any reserve. Under the fastest timing "
            "the top curve is the limit that binds: a better drive there would save time."
        )
        sections.append(_over_time(outcome, "Limits", text, [curves.usage_chart(outcome.usage)]))
    if log and (estimate := log.columns.get("estimate.payload")) is not None:
        text = "The mass that the controller finds at the tool as it moves."
        sections.append(_over_time(outcome, "Load", text, [curves.load_chart(outcome, estimate)]))
    return sections


def _error_sections(outcome: Outcome, log: RunLog) -> list[Section]:
    time, sections = outcome.joints.time, []
    text = "The tool's setpoint, minus its pose."
    if log.path_error is not None:
        chart = curves.path_error_chart(time, log.path_error)
        about = "How far the tool is from the planned path, however late it gets there."
        sections.append(_over_time(outcome, "Distance from the path", about, [chart]))
        text += " Most of this is the servo's lag, which is along the path."
    charts = curves.error_charts(time, outcome.tracking.error)
    return [*sections, _over_time(outcome, "Tracking error", text, charts, 2)]


def _settling_sections(outcome: Outcome) -> list[Section]:
    stops = settling.find_stops(outcome)
    if not any(stop.distance.max() > settling.SETTLED / 10 for stop in stops):
        return []
    text = (
        "How far the tool is from where it comes to rest, after each stop. It has settled once it "
        f"stays under the dashed line, at {format_length(settling.SETTLED)}."
    )
    rows = [["Stop", "Time (s)", "Ringing", "Settles"]] + [
        [
            stop["name"],
            f"{stop['t']:.3f}",
            format_length(stop["ringing_m"]),
            settling.settling_text(stop),
        ]
        for stop in settling.summarise_stops(stops[:_MOST_TABLE_ROWS])
    ]
    section = _over_time(outcome, "Ringing and settling", text, [settling.settling_chart(stops)])
    return [dataclasses.replace(section, table=rows + _more(len(stops)))]


def _setpoint_sections(outcome: Outcome) -> list[Section]:
    about_task = (
        "The planner's setpoints. Each shaded band is a move, bands overlap in a blend, and "
        "dotted lines are events."
    )
    about_joints = "What the inverse kinematics (CLIK) made of them. Dashed lines are the limits."
    about_clik = "The planner's setpoint, minus the pose that the joint setpoints give."
    about_coriolis = (
        "The entries of C(q, v) along the joint setpoints, from the Christoffel symbols. C v is "
        "the Coriolis and centrifugal effort. Entries that are always zero are left out."
    )
    clik = curves.error_charts(outcome.task.time, outcome.clik.error)
    parts = (
        ("Position, velocity and acceleration", about_task, curves.task_charts(outcome.task), 2),
        ("Joint setpoints", about_joints, curves.joint_charts(outcome), 3),
        ("CLIK error", about_clik, clik, 2),
        ("Coriolis matrix", about_coriolis, curves.coriolis_charts(outcome), 2),
    )
    sections = [_over_time(outcome, *part) for part in parts if part[2]]
    if charts := timing_law_charts(outcome.plan):
        text = "How far along its way each move is in the plan, and the speed and acceleration."
        sections.insert(0, Section("Timing laws", text, charts=charts))
    return sections


def _over_time(
    outcome: Outcome, title: str, text: str, charts: Sequence[Chart], columns: int = 1
) -> Section:
    segments, events = outcome.schedule.segments, outcome.schedule.events
    if len(segments) > _MOST_BANDS:
        return Section(title, text, charts=charts, columns=columns)
    bands = [Band(s.start, s.end, f"to {s.target.name}") for s in segments if s.moves]
    marks = [event.time for event in events]
    return Section(title, text, charts=charts, columns=columns, bands=bands, marks=marks)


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
    rows = [["Time (s)", "Gripper", "Outputs", "Load (kg)", "Assumed load (kg)"]]
    for event in events[:_MOST_TABLE_ROWS]:
        loads = (f"{load.mass:g}" if load else "" for load in (event.load, event.assumed))
        outputs = ", ".join(f"{name} {'on' if on else 'off'}" for name, on in event.outputs)
        rows.append([f"{event.time:.3f}", event.gripper or "", outputs, *loads])
    return rows + _more(len(events))


def _more(count: int) -> list[list[str]]:
    return [[f"and {count - _MOST_TABLE_ROWS} more"]] * (count > _MOST_TABLE_ROWS)
