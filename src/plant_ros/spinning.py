"""The life of a node's process: start ROS, spin, and leave DDS in good order."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import rclpy
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from experiment_io.errors import ScaraControlError
from plant_ros.graph import report_joined
from plant_ros.signals import acknowledge, raise_if_stopping

# Without a timeout the events executor can hang at full load and ignore signals.
_SPIN_TIMEOUT = 0.1
# `ros2 launch` follows its first signal with a second after 5 s.
_SECONDS_TO_WIND_DOWN = 4.0

_errors: list[ScaraControlError] = []


@contextmanager
def open_node(name: str, arguments: Sequence[str] | None = None) -> Iterator[Node]:
    """Yield a node that `spin_once` can spin. ``arguments`` default to the command line's."""
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    node = Node(name)
    executor = make_executor()
    try:
        executor.add_node(node)
        yield node
    finally:
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()


def spin_once(node: Node) -> None:
    raise_if_stopping()
    node.executor.spin_once(timeout_sec=_SPIN_TIMEOUT)
    if _errors:
        first = _errors[0]
        _errors.clear()
        raise first


def raise_after_callback(error: ScaraControlError) -> None:
    """Have `spin_once` raise. The events executor prints a stack for an error in a callback."""
    _errors.append(error)


def run_node(name: str, build: Callable[[Node], object]) -> int:
    """Spin the node that ``build`` fits out until it is told to stop. Return the exit status.

    What ``build`` returns may have a ``wind_down`` and a ``close``. An unforeseen exception is not
    caught, so that a crash reaches the exit status too.
    """
    with open_node(name) as node:
        report_joined()
        built = None
        try:
            built = build(node)
            # A full collection over everything that was imported would take many ticks.
            gc.freeze()
            while True:
                spin_once(node)
        except KeyboardInterrupt:
            _wind_down(node, built)
            return 0
        except ScaraControlError as error:
            node.get_logger().fatal(str(error))
            return error.exit_status
        finally:
            getattr(built, "close", int)()


def _wind_down(node: Node, built: object) -> None:
    """Spin on until a node that moves something has stopped it, or a second signal comes."""
    done = getattr(built, "wind_down", lambda: True)
    acknowledge()
    deadline = time.monotonic() + _SECONDS_TO_WIND_DOWN
    with suppress(KeyboardInterrupt, ScaraControlError):
        while not done() and time.monotonic() < deadline:
            spin_once(node)


def make_executor() -> Executor:
    """Prefer the events executor, which takes less than half the CPU time per tick."""
    try:
        from rclpy.experimental import EventsExecutor
    except ImportError:
        return SingleThreadedExecutor()
    return EventsExecutor()
