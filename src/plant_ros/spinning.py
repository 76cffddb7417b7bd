"""The life of a node's process: start ROS, spin, and leave DDS in good order."""

import atexit
import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.duration import Duration
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from experiment_io.errors import INTERRUPTED_STATUS, ScaraControlError
from plant_ros.discovery import joining_dds
from plant_ros.exit_timer import exit_soon
from plant_ros.graph import report_joined
from plant_ros.signals import acknowledge, raise_if_stopping, stop_requests

# Without a timeout the events executor can hang at full load and ignore signals.
_SPIN_TIMEOUT = 0.1

_SECONDS_TO_DELIVER = 0.5
_CRASHED = 1

_errors: list[ScaraControlError] = []


@contextmanager
def open_node(
    name: str,
    arguments: Sequence[str] | None = None,
    has_peers: bool = False,
    own_context: bool = False,
) -> Iterator[Node]:
    """Yield a node that `spin_once` can spin. ``arguments`` default to the command line's.

    ``own_context`` is for a process that goes on afterwards, and leaves ROS's default context free.
    """
    # The caller's program may use ROS itself.
    context = rclpy.Context() if rclpy.ok() or own_context else None
    with joining_dds(has_peers):
        rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = Node(name, context=context)
    executor = make_executor(context)

    def leave() -> None:
        node.destroy_node()
        rclpy.shutdown(context=context)

    try:
        executor.add_node(node)
        yield node
    finally:
        executor.shutdown()
        if own_context and stop_requests():
            # The same signal may be ending the other nodes, which can deadlock our leaving. So
            # that waits until the caller has saved its results.
            for publisher in list(node.publishers):
                node.destroy_publisher(publisher)
            for subscription in list(node.subscriptions):
                node.destroy_subscription(subscription)
            atexit.register(leave)
            atexit.register(exit_soon, INTERRUPTED_STATUS)
        else:
            leave()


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

    What ``build`` returns may have a ``wind_down`` and a ``close``. However the node ends, it goes
    on spinning until ``wind_down()`` is true, and no signal cuts that short. An unforeseen
    exception is not caught, so that a crash reaches the exit status too.
    """
    with open_node(name) as node:
        report_joined()
        built, status = None, _CRASHED
        try:
            built = build(node)
            # A full collection over everything that was imported would take many ticks.
            gc.freeze()
            while True:
                spin_once(node)
        except KeyboardInterrupt:
            status = 0
        except ScaraControlError as error:
            node.get_logger().fatal(str(error))
            status = error.exit_status
        finally:
            ending = _CRASHED
            try:
                ending = wind_down(node, getattr(built, "wind_down", lambda: True))
            finally:
                getattr(built, "close", int)()
                exit_soon(status or ending)
                _deliver_last_messages(node)
        return status or ending


def _deliver_last_messages(node: Node) -> None:
    """A message that a busy listener has dropped is only sent again while its sender lives."""
    deadline = time.monotonic() + _SECONDS_TO_DELIVER
    for publisher in node.publishers:
        publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0.0)))


def wind_down(node: Node, done: Callable[[], bool]) -> int:
    """Spin until ``done``, whatever signals or errors come. Return the last error's status."""
    acknowledge()
    status = 0
    while not done():
        try:
            spin_once(node)
        except ScaraControlError as error:
            node.get_logger().error(str(error), throttle_duration_sec=5.0)
            status = error.exit_status
    return status


def make_executor(context: rclpy.Context | None = None) -> Executor:
    """Prefer the events executor, which takes less than half the CPU time per tick."""
    try:
        from rclpy.experimental import EventsExecutor
    except ImportError:
        return SingleThreadedExecutor(context=context)
    return EventsExecutor(context=context)
