"""The report of a motion that was refused because it would collide."""

from functools import partial

from experiment_io.result import SUMMARY_FORMAT, Contents, Result
from scara_control.cell.check import CollisionError
from scara_control.reports.summary import summarise_encounter


class CollisionReport(Result):
    """Where a refused motion would have met an obstacle. Saving it writes report.html."""

    SUMMARY_KEY, TABLE_NAME, FILE_NAMES = "collision", None, ()

    @staticmethod
    def of(error: CollisionError) -> "CollisionReport":
        found, title = error.encounter, "A motion that would collide"
        summary = {
            "format": SUMMARY_FORMAT,
            "refused": str(error),
            "collision": summarise_encounter(found),
        }
        place = ", ".join(f"{axis} = {x:.4f} m" for axis, x in zip("xyz", found.point, strict=True))
        facts = {"Refused": str(error), "Place": place}

        def report() -> str:
            from experiment_io.report import Section, render_report
            from scara_control.reports.cell_picture import encounter_picture

            text = "The arm at that moment. The red dot is the place, and the blue line the path."
            picture = encounter_picture(found, error.path)
            return render_report(title, facts, [Section("The place", text, animation=picture)])

        return CollisionReport(partial(Contents, title, summary, facts, report=report))
