import os
from contextlib import ExitStack

import pytest

if os.environ.get("AMENT_PREFIX_PATH"):
    import rclpy
    from rclpy.signals import SignalHandlerOptions
    from ros_graph import Graph

    from crop_severity_ros.nodes.transport import isolate
else:
    collect_ignore_glob = ["test_*.py"]  # The library's tests need no ROS.


@pytest.fixture(scope="session")
def ros(tmp_path_factory):
    isolate()
    os.environ["ROS_HOME"] = str(tmp_path_factory.mktemp("ros"))
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def graph(ros, tmp_path):
    with ExitStack() as stack:
        yield Graph(tmp_path, stack)
