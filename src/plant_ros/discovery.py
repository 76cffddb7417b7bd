"""How far DDS reaches, and by which transport. Nothing here imports ROS until a node is made."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from experiment_io.errors import InputError, suggest
from experiment_io.progress import LOGGER
from experiment_io.shipped import shipped

LOCALHOST = "LOCALHOST"
RANGES = (LOCALHOST, "SUBNET", "SYSTEM_DEFAULT")

REQUEST_VARIABLE = "SCARA_DISCOVERY"
"""How a user asks for a range. ROS's own variable cannot tell: sourcing ROS sets it to SUBNET."""

RANGE_VARIABLE, HUMBLE_VARIABLE = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"

_TRANSPORT_VARIABLE = "FASTDDS_BUILTIN_TRANSPORTS"
_CONFINABLE = ("rmw_fastrtps", "rmw_cyclonedds", "rmw_connextdds")
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_USERS_OWN_NETWORK = (*_PROFILE_VARIABLES, "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")


def environment(discovery_range: str) -> dict[str, str]:
    """Return the variables that give any ROS process, ours or not, this range."""
    if discovery_range not in RANGES:
        cause = f"'{discovery_range}' is unknown; {suggest(discovery_range, RANGES)}"
        raise InputError(REQUEST_VARIABLE, cause)
    variables = {REQUEST_VARIABLE: discovery_range, RANGE_VARIABLE: discovery_range}
    # Later distributions print a warning when they find Humble's variable.
    if _is_humble():
        variables[HUMBLE_VARIABLE] = str(int(discovery_range == LOCALHOST))
    return variables


def chosen_range(has_peers: bool = False) -> str:
    """Return LOCALHOST, unless the user has asked for more.

    A process with peers that it did not start, such as a driver, also follows ROS's own setting.
    """
    if requested := os.environ.get(REQUEST_VARIABLE):
        return requested.upper()
    if has_peers and _is_humble():
        return "SUBNET" if os.environ.get(HUMBLE_VARIABLE) == "0" else LOCALHOST
    set_by_ros = os.environ.get(RANGE_VARIABLE, "")
    return set_by_ros if has_peers and set_by_ros in RANGES else LOCALHOST


@contextmanager
def joining_dds(has_peers: bool = False) -> Iterator[None]:
    """Initialise a ROS context and make its first node inside this: confined, and by UDP alone.

    A process that joins through Fast DDS's shared memory can stall the topics of the others for
    a third of a second. ROS's own LOCALHOST always adds shared memory, and still listens on every
    interface, so a profile of ours takes its place. It talks with nodes that have either setting.
    """
    discovery_range = chosen_range(has_peers)
    scoped = environment(discovery_range)
    if discovery_range != LOCALHOST:
        scoped[_TRANSPORT_VARIABLE] = os.environ.get(_TRANSPORT_VARIABLE, "UDPv4")
        if _takes_loopback_profile.cache_info().currsize and _takes_loopback_profile():
            LOGGER.warning("note: this process has joined DDS on this machine alone, and stays so")
    elif _takes_loopback_profile():
        scoped |= dict.fromkeys(_PROFILE_VARIABLES, str(shipped("config/fastdds_loopback.xml")))
        scoped |= environment("SYSTEM_DEFAULT")
    earlier = {name: os.environ[name] for name in scoped if name in os.environ}
    os.environ.update(scoped)
    try:
        yield
    finally:
        for name in scoped:
            del os.environ[name]
        os.environ.update(earlier)


@cache
def _takes_loopback_profile() -> bool:
    """Fast DDS reads one profile for each process, when the first node is made."""
    from rcl_interfaces.msg import ParameterEvent
    from rclpy.utilities import get_rmw_implementation_identifier

    # Every node publishes parameter events, so the first one loads their type support.
    has_had_a_node = type(ParameterEvent)._TYPE_SUPPORT is not None
    middleware: str = get_rmw_implementation_identifier()
    if not middleware.startswith(_CONFINABLE):
        LOGGER.warning(
            "note: %s has no discovery range, so its own configuration decides who can reach "
            "these nodes",
            middleware,
        )
    return (
        middleware.startswith("rmw_fastrtps")
        and not has_had_a_node
        and not any(map(os.environ.get, _USERS_OWN_NETWORK))
        and not Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()
    )


def _is_humble() -> bool:
    return os.environ.get("ROS_DISTRO") == "humble"
