"""Save a run as a ROS 2 bag in MCAP storage. This needs the extra ``bags``, and no ROS."""

import importlib.util
import time as clock
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiment_io.errors import InputError

JOINT_STATE = "sensor_msgs/msg/JointState"
IMU = "sensor_msgs/msg/Imu"
BAG_FOLDER = "bag"
BAG_NAMES = (f"{BAG_FOLDER}/metadata.yaml", f"{BAG_FOLDER}/{BAG_FOLDER}.mcap")

_STRING = "std_msgs/msg/String"
_VIEWER_PERIOD_NS = 10_000_000
# The newest that Jazzy's first release reads.
_BAG_VERSION = 8


def require_rosbags(place: str) -> None:
    if importlib.util.find_spec("rosbags") is None:
        raise InputError(place, "bags need the extra 'bags': pip install 'scara_control[bags]'")


def write_bag(
    folder: Path,
    namespace: str,
    names: Sequence[str],
    time: NDArray[np.float64],
    position: NDArray[np.float64],
    velocity: NDArray[np.float64],
    effort: NDArray[np.float64] | None,
    urdf: str,
    acceleration: NDArray[np.float64] | None = None,
) -> None:
    """Write the bag ``folder``, which must not exist yet.

    The arrays have a row for each ``time``, in seconds, and a column for each of the ``names``.
    The topics are those of a live run: ``joint_feedback`` with every row, ``joint_states`` at up to
    100 Hz, and ``robot_description``. They are in ``namespace``, because some drivers obey the
    global ``/joint_states``, and playing a bag must not move an arm. An ``acceleration`` along x, y
    and z goes on ``imu``.
    """
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS2_JAZZY)
    header, stamp = store.types["std_msgs/msg/Header"], store.types["builtin_interfaces/msg/Time"]
    # Stamps count from now, since robot_state_publisher ignores a stamp of zero.
    stamps = int(clock.time()) * 10**9 + np.rint(time * 1e9).astype(np.int64)
    efforts = np.empty((len(time), 0)) if effort is None else effort
    tables = [np.ascontiguousarray(table, float) for table in (position, velocity, efforts)]

    with Writer(folder, version=_BAG_VERSION, storage_plugin=StoragePlugin.MCAP) as writer:
        description, feedback, states = (
            writer.add_connection(
                f"/{namespace.strip('/')}/{topic}",
                kind,
                typestore=store,
                offered_qos_profiles=[_qos(latched=kind == _STRING)],
            )
            for topic, kind in (
                ("robot_description", _STRING),
                ("joint_feedback", JOINT_STATE),
                ("joint_states", JOINT_STATE),
            )
        )
        due = int(stamps[0])
        writer.write(description, due, store.serialize_cdr(store.types[_STRING](urdf), _STRING))
        for now, *row in zip(stamps.tolist(), *tables, strict=True):
            head = header(stamp(*divmod(now, 10**9)), "")
            message = store.types[JOINT_STATE](head, list(names), *row)
            data = store.serialize_cdr(message, JOINT_STATE)
            writer.write(feedback, now, data)
            if now >= due:
                writer.write(states, now, data)
                due = now + _VIEWER_PERIOD_NS
        if acceleration is not None:
            _write_imu(writer, store, f"/{namespace.strip('/')}/imu", stamps.tolist(), acceleration)


def _write_imu(
    writer: Any, store: Any, topic: str, stamps: list[int], readings: NDArray[np.float64]
) -> None:
    link = writer.add_connection(topic, IMU, typestore=store, offered_qos_profiles=[_qos(False)])
    header, stamp = store.types["std_msgs/msg/Header"], store.types["builtin_interfaces/msg/Time"]
    vector, turn = (store.types[f"geometry_msgs/msg/{name}"] for name in ("Vector3", "Quaternion"))
    # A covariance that begins with -1 says that the sensor does not measure this.
    absent, unknown = -np.eye(9)[0], np.zeros(9)
    others = turn(0.0, 0.0, 0.0, 1.0), absent, vector(0.0, 0.0, 0.0), absent
    for now, reading in zip(stamps, readings.tolist(), strict=True):
        head = header(stamp(*divmod(now, 10**9)), "")
        message = store.types[IMU](head, *others, vector(*reading), unknown)
        writer.write(link, now, store.serialize_cdr(message, IMU))


def _qos(latched: bool) -> Any:
    from rosbags import interfaces as qos

    forever = qos.QosTime(9223372036, 854775807)
    return qos.Qos(
        history=qos.QosHistory.KEEP_LAST,
        depth=1 if latched else 1000,
        reliability=qos.QosReliability.RELIABLE,
        durability=qos.QosDurability.TRANSIENT_LOCAL if latched else qos.QosDurability.VOLATILE,
        deadline=forever,
        lifespan=forever,
        liveliness=qos.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=forever,
        avoid_ros_namespace_conventions=False,
    )
