"""Send goals to a running planner, call the controller's services, and wait for the answers."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger

from experiment_io.errors import RefusedError, RunFaultError
from plant_ros import qos
from plant_ros.status import Status
from scara_control.execution import states
from scara_control.ros.wire import topics

SERVICES = ("stop", "reset", "pause", "resume")


@dataclass(frozen=True)
class Result:
    """``outcome`` is "done", "refused" (nothing moved), "aborted" or "canceled"."""

    outcome: str
    reason: str = ""

    @property
    def done(self) -> bool:
        return self.outcome == states.DONE

    def raise_unless_done(self) -> None:
        if not self.done:
            raise (RefusedError if self.outcome == states.REFUSED else RunFaultError)(self.reason)


class GoalClient:
    """``spin`` handles a message of ``node``. ``patience`` is how long an answer may take, in s."""

    def __init__(self, node: Node, spin: Callable[[], None], patience: float) -> None:
        self._node, self._spin, self._patience = node, spin, patience
        self._news: dict[str, Status | None] = {}
        self._programs = node.create_publisher(String, topics.PROGRAM_TOPIC, qos.QUEUE)
        self._new_programs = node.create_publisher(String, topics.NEW_PROGRAM_TOPIC, qos.QUEUE)
        self._recoveries = node.create_publisher(String, topics.RECOVER_TOPIC, qos.QUEUE)
        self._cancels = node.create_publisher(String, topics.CANCEL_TOPIC, qos.QUEUE)
        self._steps = node.create_publisher(String, topics.STEP_TOPIC, qos.QUEUE)
        self._continuations = node.create_publisher(String, topics.CONTINUE_TOPIC, qos.QUEUE)
        self._overrides = node.create_publisher(Float64, topics.OVERRIDE_TOPIC, qos.QUEUE)
        self._services = {name: node.create_client(Trigger, name) for name in SERVICES}
        node.create_subscription(
            DiagnosticStatus, topics.GOAL_TOPIC, self._on_news, qos.LATCHED_QUEUE
        )

    def send(self, program: str, replace: bool = False) -> str:
        """Send a YAML program, and return the name of its goal once the planner has it."""
        programs = self._new_programs if replace else self._programs
        name = self._new_name(programs)
        programs.publish(String(data=f"{topics.GOAL_PREFIX}{name}\n{program}"))
        return name

    def recover(self) -> str:
        """Ask for the stopped program to go on, and return the name of that goal."""
        name = self._new_name(self._recoveries)
        self._recoveries.publish(String(data=name))
        return name

    def _new_name(self, publisher: Publisher) -> str:
        self.until(lambda: self.planner_is_there and publisher.get_subscription_count(), "planner")
        name = uuid.uuid4().hex[:12]
        self._news[name] = None
        return name

    def cancel(self, name: str) -> None:
        self.until(self._cancels.get_subscription_count, "planner")
        self._cancels.publish(String(data=name))

    def go_on(self, name: str, stepwise: bool) -> None:
        publisher = self._steps if stepwise else self._continuations
        self.until(publisher.get_subscription_count, "planner")
        publisher.publish(String(data=name))

    def forget(self, name: str) -> None:
        self._news.pop(name, None)

    def watch_progress(self) -> None:
        """Add each goal's progress to its `news`."""
        self._node.create_subscription(
            DiagnosticStatus, topics.PROGRESS_TOPIC, self._on_progress, qos.NEWEST_STATE
        )

    def news(self, name: str) -> Status | None:
        """Return a goal's newest state, with all the values that it has had."""
        return self._news[name]

    def result(self, name: str) -> Result | None:
        news = self._news[name]
        if news is None or news.state not in states.ENDED:
            return None
        return Result(news.state, news.values.get("reason", ""))

    @property
    def planner_is_there(self) -> bool:
        listeners = self._node.get_subscriptions_info_by_topic(self._programs.topic_name)
        return any(listener.node_name == "planner" for listener in listeners)

    def call(self, service: str, patience: float | None = None) -> None:
        client = self._services[service]
        self.until(client.service_is_ready, "controller", patience)
        answer = client.call_async(Trigger.Request())
        self.until(answer.done, "controller", patience)
        if not answer.result().success:
            raise RefusedError(answer.result().message)

    def set_override(self, fraction: float) -> None:
        self.until(self._overrides.get_subscription_count, "controller")
        self._overrides.publish(Float64(data=float(fraction)))

    def until(
        self, condition: Callable[[], object], who: str, patience: float | None = None
    ) -> None:
        patience = patience or self._patience
        deadline = time.monotonic() + patience
        while not condition():
            if time.monotonic() > deadline:
                where = f"in the namespace {self._node.get_namespace()}"
                raise RunFaultError(f"no {who} has answered {where} for {patience:g} s")
            self._spin()

    def _on_news(self, message: DiagnosticStatus) -> None:
        if message.name in self._news:
            news, before = Status.from_message(message), self._news.get(message.name)
            values = (before.values if before else {}) | news.values
            self._news[message.name] = Status(news.node, news.state, values)

    def _on_progress(self, message: DiagnosticStatus) -> None:
        # It may overtake the goal's state, or be overtaken by it, so it leaves that alone.
        if before := self._news.get(message.name):
            values = before.values | Status.from_message(message).values
            self._news[message.name] = Status(before.node, before.state, values)
