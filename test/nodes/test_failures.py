"""Each link of the chain is frozen and then killed while the valves are open."""

import shutil
import signal
import time
from pathlib import Path

import pytest
import yaml
from crop_severity_ros.msg import SprayCommand
from std_msgs.msg import Float32, Float32MultiArray
from std_srvs.srv import SetBool

from crop_severity_ros.nodes.running import seconds
from crop_severity_ros.nodes.transport import config_file
from crop_severity_ros.perception.model_directory import BUILT_IN
from crop_severity_ros.spraying.policy import EXAMPLES
from crop_severity_ros.spraying.record import Span, read_record

NO_CAMERA = ("-r", "camera/image:=unused_image", "-r", "camera/camera_info:=unused_info")
SCHEDULING = 0.25
"""Allowed for a busy test machine to pass a message on, s."""


class Chain:
    """Its policy sprays every leaf with a wide margin, so that the valves stay open unless something closes them."""

    def __init__(self, graph):
        self.graph = graph
        policy = Path(EXAMPLES, "general_water.yaml").read_text().replace("margin_m: 0.05", "margin_m: 0.3")
        (graph.folder / "all.yaml").write_text(policy.replace("{action: nothing}", "{action: spray, rate_l_ha: 222}"))
        settings = {"policy": str(graph.folder / "all.yaml"), "records": str(graph.folder), "job": "job"}
        # With this leaf length a frame takes one pass, so that five nodes on two cores meet their timeouts.
        model = shutil.copytree(BUILT_IN / "default", graph.folder / "model")
        card = yaml.safe_load((model / "card.yaml").read_text()) | {"leaf_length_pixels": [10, 12]}
        (model / "card.yaml").write_text(yaml.safe_dump(card))
        self.processes = {
            # Two simulators at one speed, so that the camera and the odometry can fail alone.
            "camera": graph.start(
                "simulator", "-r", "odom:=unused", "-r", "flow:=unused_flow", frame_rate=10, plants_per_row=8
            ).process,
            "odometry": graph.start(
                "simulator", "-r", "__node:=wheels", *NO_CAMERA, frame_rate=1, plants_per_row=4
            ).process,
            "severity": graph.start("severity", "-r", "__ns:=/camera", threads=1, model=str(model)).process,
            "dose": graph.start("dose", "--params-file", str(config_file("simulation.yaml")), **settings).process,
            "controller": graph.start("controller").process,
        }
        graph.stack.callback(lambda: [each.send_signal(signal.SIGCONT) for each in self.processes.values()])
        self.commands, self.valves = graph.listen(SprayCommand, "spray_command"), []
        self.flows = graph.listen(Float32, "flow")
        graph.node.create_subscription(
            Float32MultiArray, "valves", lambda m: self.valves.append((time.time(), any(m.data))), 100
        )

    def open_valves(self):
        def is_open():
            self.graph.call(SetBool, "dose/arm", data=True)
            self.valves.clear()
            self.graph.spin(0.6)
            return self.valves and all(is_open for _, is_open in self.valves)

        self.graph.until(is_open)


@pytest.mark.parametrize(
    ("link", "timeout"), [("camera", 0.5), ("odometry", 0.2), ("severity", 0.5), ("dose", 0.15), ("controller", 0.5)]
)
def test_the_valves_close_within_the_timeout(graph, link, timeout):
    chain = Chain(graph)
    for number in (signal.SIGSTOP, signal.SIGKILL):
        chain.processes[link].send_signal(signal.SIGCONT)
        chain.open_valves()
        chain.processes[link].send_signal(number)
        failed_at = time.time()
        graph.spin(timeout + 1)
        deadline = failed_at + timeout + SCHEDULING
        assert not any(any(each.duty) for each in chain.commands if seconds(each.header.stamp) > deadline)
        if link == "controller":
            assert set(chain.commands[-1].state) == {SprayCommand.DISARMED}
            assert chain.flows[-1].data == 0
        else:
            assert not chain.valves[-1][1]
            assert next(at for at, is_open in chain.valves if not is_open) < deadline
    (record,) = (graph.folder / "job").iterdir()
    assert max(each.time[1] for each in read_record(record) if isinstance(each, Span)) > failed_at - 1
