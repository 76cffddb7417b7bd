"""Several nodes in one process, where DDS hands messages over without waking another."""

import json
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from rclpy.node import Node
from rclpy.parameter import Parameter

from experiment_io.errors import InputError, ScaraControlError
from experiment_io.settings import setting
from plant_ros.parameters import declare_settings
from plant_ros.spinning import make_executor, raise_after_callback

Builders = Mapping[str, Callable[[Node], object]]

# How long the loop may have to wait for the interpreter while the other thread computes.
_SWITCH_SECONDS = 1e-4
_SPIN_TIMEOUT, _SECONDS_TO_CLOSE = 0.1, 3.0


@dataclass(frozen=True)
class CompositionSettings:
    by_node: str = setting("{}", "Each node's parameters, as a JSON object by the node's name")


class ComposedNodes:
    """Nodes beside ``host``: those of the loop on its executor, and the others on a thread."""

    def __init__(self, host: Node) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._host, self._closing = host, threading.Event()
        self._nodes: list[Node] = []
        try:
            given = json.loads(declare_settings(host, CompositionSettings).by_node)
            self._parameters = {
                name: [Parameter(key, value=value) for key, value in values.items()]
                for name, values in given.items()
            }
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(
                "by_node", f"is not an object of parameters by node: {error}"
            ) from None

    def add(self, name: str) -> Node:
        self._nodes.append(self._make(name))
        self._host.executor.add_node(self._nodes[-1])
        return self._nodes[-1]

    def start_in_thread(self, builders: Builders) -> None:
        """Run nodes that compute for long on a thread of their own."""
        started = threading.Event()
        self._thread = threading.Thread(target=self._serve, args=(builders, started), daemon=True)
        self._thread.start()
        started.wait()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_SECONDS_TO_CLOSE)
        for node in self._nodes:
            self._host.executor.remove_node(node)
            node.destroy_node()

    def _make(self, name: str) -> Node:
        return Node(name, parameter_overrides=self._parameters.get(name, []))

    def _serve(self, builders: Builders, started: threading.Event) -> None:
        executor, nodes = make_executor(), [self._make(name) for name in builders]
        try:
            with suppress(KeyboardInterrupt):
                for node, build in zip(nodes, builders.values(), strict=True):
                    executor.add_node(node)
                    build(node)
                started.set()
                while not self._closing.is_set():
                    executor.spin_once(timeout_sec=_SPIN_TIMEOUT)
        except ScaraControlError as error:
            raise_after_callback(error)
        except Exception:
            raise_after_callback(ScaraControlError(f"one of {', '.join(builders)} has crashed"))
            raise
        finally:
            started.set()
            executor.shutdown()
            for node in nodes:
                node.destroy_node()
