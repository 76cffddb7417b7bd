"""The options that all commands share. This imports little, so that --help is quick."""

import atexit
import gc
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from experiment_io.interrupts import handling_interrupts

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

CONTEXT = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


def options(*decorators: Decorator) -> Decorator:
    """Combine Click's decorators into one, in the order that --help shows."""

    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    default=lambda: Path("out", click.get_current_context().command.name or ""),
    metavar="DIR",
    help="Where the results go. [default: out/COMMAND]",
)

bag_option = click.option(
    "--bag", is_flag=True, help="Also save the run as a ROS 2 bag, in DIR/bag. (extra: bags)"
)

no_wait_option = click.option(
    "--no-wait",
    is_flag=True,
    help="Never wait for a late command: the simulated plant runs on, as hardware would.",
)

node_options = options(
    click.option("--lockstep", is_flag=True, help="Step on each command, not on the clock."),
    click.option("--namespace", metavar="NAME", help="The nodes' namespace. [default: a new one]"),
    click.option("--attach", is_flag=True, help="Use the nodes that already run in --namespace."),
)


@contextmanager
def command_context() -> Iterator[None]:
    """Print the notes that are logged, and turn errors and Ctrl-C into an exit status."""
    # Libraries and figures are many objects and little garbage. Looking for it as often as Python
    # does, and again at the exit, takes an eighth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from experiment_io.console import exit_on_error, printing_notes

    # Being terminated must not leave half-written files either, and a shell script starts its
    # background jobs with SIGINT ignored.
    with handling_interrupts(signal.default_int_handler), exit_on_error(), printing_notes():
        yield
