"""Have a running plant node throw, and record what it does."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from std_msgs.msg import String
from std_srvs.srv import Trigger

from experiment_io.errors import InputError, RunFaultError
from horseshoe_sim.nodes import impacts
from horseshoe_sim.nodes.plant import THROW_SERVICE
from horseshoe_sim.settings import PERIOD_NS
from horseshoe_sim.simulation.experiment import Experiment
from horseshoe_sim.simulation.offline import ThrowLog
from horseshoe_sim.simulation.throw import ShoeImpact
from plant_ros import qos
from plant_ros.observer import Observer
from plant_ros.plant_node import BRAKED
from plant_ros.status import Status


class Client:
    def __init__(self, observer: Observer, experiment: Experiment) -> None:
        self._observer, self._experiment = observer, experiment
        self._start_ns = 0
        # Both by start_ns, because they can arrive before the answer that gives ours.
        self._impacts: dict[int, list[ShoeImpact]] = defaultdict(list)
        self._endings: dict[int, dict[str, str]] = {}
        self._newest_ns = 0
        node = observer.node
        node.create_subscription(String, impacts.TOPIC, self._on_impact, qos.LONG_QUEUE)
        self._setter = node.create_client(
            SetParametersAtomically, "plant/set_parameters_atomically"
        )
        self._thrower = node.create_client(Trigger, THROW_SERVICE)

    def run(self) -> None:
        """Return when the throw is over. Afterwards, and after an error, see `recording`."""
        observer, experiment = self._observer, self._experiment
        observer.connect(["plant"], self._on_status)
        observer.expect("plant", "scene", experiment.scene.fingerprint, "--scene")
        values = asdict(experiment.settings).items()
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values]
        result = self._call(self._setter, parameters=parameters).result
        if not result.successful:
            raise InputError("the running plant", result.reason)
        self._start_ns = int(self._call(self._thrower).message.removeprefix("start_ns: "))
        observer.wait("Throwing", self._fraction_done)

    def has_rows(self) -> bool:
        return bool(self._start_ns) and len(self._observer.log.rows(self._start_ns, 2).effort) > 1

    def recording(self, fault: str | None = None) -> ThrowLog:
        """Return the log so far."""
        wanted = self._rows_wanted()
        rows = self._observer.log.rows(self._start_ns, wanted)
        count = len(rows.position)
        if count < wanted:
            fault = fault or f"the plant's log was lost after {count} ticks"
        end = (count - 1) * PERIOD_NS / 1e9
        return ThrowLog(
            self._experiment.scene,
            self._experiment.settings,
            rows.position,
            rows.velocity,
            [s for s in self._impacts[self._start_ns] if count == wanted or s.t <= end],
            int(self._endings.get(self._start_ns, {}).get("jammed_ticks", 0)),
            self._observer.timing(rows),
            fault,
        )

    def _call(self, client: Any, **request: Any) -> Any:
        self._observer.wait("Waiting for the nodes", client.service_is_ready)
        answer = client.call_async(client.srv_type.Request(**request))
        self._observer.wait("Waiting for the nodes", answer.done)
        return answer.result()

    def _rows_wanted(self) -> int:
        if ending := self._endings.get(self._start_ns):
            return int(ending["ticks"]) + 1
        most = self._experiment.settings.max_ticks + 1
        if self._newest_ns > self._start_ns:
            return min(most, (self._newest_ns - self._start_ns) // PERIOD_NS)
        return most

    def _fraction_done(self) -> float:
        ending, wanted = self._endings.get(self._start_ns), self._rows_wanted()
        if ending is None and self._newest_ns > self._start_ns:
            raise RunFaultError("the shoe was thrown again before it had come to rest")
        fraction = self._observer.log.ticks_since(self._start_ns) / wanted
        complete = ending and len(self._impacts[self._start_ns]) == int(ending["impacts"])
        return fraction if complete else min(fraction, 0.99)

    def _on_status(self, news: Status) -> None:
        if "start_ns" in news.values:
            self._newest_ns = int(news.values["start_ns"])
            if news.state == BRAKED:
                self._endings[self._newest_ns] = news.values

    def _on_impact(self, message: String) -> None:
        start_ns, strike = impacts.decode_impact(message)
        self._impacts[start_ns].append(strike)
