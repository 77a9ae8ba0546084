import os
from ipaddress import ip_address

import psutil
import pytest

from crop_severity_ros.nodes.transport import config_file, use_profile

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"


@pytest.mark.parametrize(
    ("given", "pictures", "chosen"),
    [
        ({}, True, "fastdds.xml"),
        ({}, False, "fastdds_commands.xml"),
        ({PROFILE: str(config_file("fastdds.xml"))}, False, "fastdds_commands.xml"),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, True, "fastdds_loopback.xml"),
        ({"ROS_LOCALHOST_ONLY": "1"}, False, "fastdds_commands_loopback.xml"),
        ({PROFILE: "/robot/mine.xml"}, False, "mine.xml"),
    ],
)
def test_the_profile_follows_the_users_wishes(monkeypatch, given, pictures, chosen):
    monkeypatch.setattr(os, "environ", given | {"AMENT_PREFIX_PATH": os.environ["AMENT_PREFIX_PATH"]})
    use_profile(pictures)
    assert os.environ[PROFILE].endswith(f"/{chosen}")


@pytest.mark.parametrize(("name", "shares_memory"), [("severity", True), ("controller", False)])
def test_an_isolated_node_has_sockets_on_loopback_only(graph, name, shares_memory):
    process = psutil.Process(graph.start(name).process.pid)
    # A publisher of an earlier test's node may still be counted, so this also waits for the process's own sockets.
    graph.until(lambda: len(process.net_connections()) > 1)
    graph.spin(1)
    graph.until(lambda: graph.node.count_publishers({"severity": "severity", "controller": "valves"}[name]))
    assert {ip_address(each.laddr.ip).is_loopback for each in process.net_connections()} == {True}
    assert any("/shm/fastrtps_port" in each.path for each in process.memory_maps()) == shares_memory
