"""What is kept of a run that may go on for ever: its last minutes, and the totals of all of it."""

from collections import deque
from dataclasses import replace

import numpy as np

from scara_control.execution.journal import Entry, Production, event_of
from scara_control.execution.log import RunLog

KEPT_SECONDS = 300.0


class Record:
    """Listens to a journal. ``start`` is when its program began, on the arm's clock."""

    def __init__(self, payload: float) -> None:
        self.production, self.entries = Production(payload), deque[Entry]()
        self.start: float | None = None

    def add(self, entry: Entry) -> None:
        self.start = entry.time if entry.kind == "start" else self.start
        self.production.add(entry)
        self.entries.append(entry)
        while self.entries[0].time < entry.time - KEPT_SECONDS:
            self.entries.popleft()

    def added_to(self, log: RunLog, first: float) -> RunLog:
        """``first`` is the time of the log's first row, on the arm's clock."""
        journal = []
        for kind, time, values in self.entries:
            since = (
                {"start": round(max(values["start"] - first, 0), 6)} if "start" in values else {}
            )
            if time >= first - 1e-6:
                journal.append(Entry(kind, round(max(time - first, 0), 6), {**values, **since}))
        events = tuple(event_of(v["event"], time) for kind, time, v in journal if kind == "event")
        dropped = first - (first if self.start is None else self.start)
        figures = {"production": self.production.summary(dropped + float(log.task.time[-1]))}
        facts = {}
        if dropped > 10:
            figures["log_starts_s"] = dropped  # type: ignore[assignment]
            facts["Log"] = (
                f"begins {dropped:.1f} s into the run; only the production is of all of it"
            )
        return replace(
            log,
            path_time=np.asarray(log.task.time),
            events=events,
            journal=tuple(journal),
            figures=log.figures | figures,
            facts=log.facts | facts,
        )
