"""Where a command's results go: checked before it starts, and named when it ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from experiment_io.bags import check_bag
from experiment_io.console import print_facts, progress_display
from experiment_io.results import REPORT_NAME, check_writable


class Outputs:
    """Fails at once if the results could not be saved. ``bag`` is its folder, if one is wanted."""

    def __init__(self, folder: Path, bag: bool = False) -> None:
        self.folder, self.bag = folder, folder / "bag" if bag else None
        check_writable(folder)
        if self.bag:
            check_bag(self.bag)

    @contextmanager
    def writing(self, title: str) -> Iterator[dict[str, str]]:
        """Write the files in this context, and add the headline figures to the facts it yields.

        Import the report's code inside it too: Matplotlib is slow to load, and neither a refusal
        nor the running loop needs it.
        """
        facts: dict[str, str] = {}
        with progress_display() as progress:
            progress("Writing the report", 0.0)
            yield facts
        facts["Report"] = str(self.folder / REPORT_NAME)
        print_facts(title, facts | ({"Bag": str(self.bag)} if self.bag else {}))
