"""Fast DDS settings under which pictures get through and commands are never held up."""

import os
from pathlib import Path

from ament_index_python import get_package_share_directory
from rclpy.utilities import get_rmw_implementation_identifier

_FAST_DDS, _RANGE = "rmw_fastrtps_cpp", "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_USERS_OWN = (_PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")


def config_file(name: str) -> Path:
    return Path(get_package_share_directory("crop_severity_ros"), "config", name)


def _use(pictures: bool, loopback: bool) -> None:
    os.environ[_PROFILE] = str(config_file(f"fastdds{'' if pictures else '_commands'}{'_loopback' * loopback}.xml"))
    if loopback and get_rmw_implementation_identifier() == _FAST_DDS:
        # The profile keeps to loopback by itself. At LOCALHOST, ROS would add transports of its own beside it.
        os.environ[_RANGE] = "SYSTEM_DEFAULT"


def use_profile(pictures: bool) -> None:
    """Call it before rclpy starts. A user's own profile is left alone, and so is their wish to stay on one machine."""
    given = {Path(value) for name in _USERS_OWN if (value := os.environ.get(name))}
    ours = set(config_file("").glob("fastdds*.xml"))
    if given - ours or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists() or os.environ.get(_RANGE) == "OFF":
        return
    loopback = (
        any(path.stem.endswith("_loopback") for path in given)
        or os.environ.get("ROS_LOCALHOST_ONLY") == "1"
        or (os.environ.get(_RANGE) == "LOCALHOST" and not os.environ.get("ROS_STATIC_PEERS"))
    )
    _use(pictures, loopback)


def isolate() -> None:
    """Keeps this process and its children on loopback, in a domain other than the user's, away from any real boom."""
    users_domain = os.environ.get("ROS_DOMAIN_ID")
    for name in (*_USERS_OWN, "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_SUPER_CLIENT", "ROS_LOCALHOST_ONLY"):
        os.environ.pop(name, None)
    domains = [domain for domain in map(str, range(40, 101)) if domain != users_domain]
    os.environ["ROS_DOMAIN_ID"] = domains[os.getpid() % len(domains)]
    os.environ["RMW_IMPLEMENTATION"] = _FAST_DDS
    _use(pictures=True, loopback=True)
