import re
from pathlib import Path

import pytest
import yaml
from crop_severity_ros.msg import FrameSeverity, FrameSeverityStart, LeafSeverity, SeverityGrid, SprayCommand
from rclpy.serialization import serialize_message

from crop_severity_ros.grading.grades import Status
from crop_severity_ros.grading.grid import UNKNOWN_GRADE
from crop_severity_ros.nodes.grade_messages import sighting
from crop_severity_ros.nodes.transport import config_file
from crop_severity_ros.simulation.machine import RIG
from crop_severity_ros.spraying.state import State

ROOT = Path(__file__).parents[2]


def test_a_message_left_at_its_defaults_is_neither_healthy_nor_an_order():
    for message in (FrameSeverity(), LeafSeverity()):
        assert message.grade < 0
        assert message.severity < 0
    assert not sighting(serialize_message(FrameSeverity())).status.is_usable
    assert not SprayCommand().duty


@pytest.mark.parametrize(("names", "message"), [(Status, FrameSeverity), (State, SprayCommand)])
def test_the_constants_are_the_librarys(names, message):
    assert {each.name: getattr(message, each.name) for each in names} == {each.name: each.value for each in names}


@pytest.mark.parametrize(
    "path", sorted(set(ROOT.glob("msg/*.msg")) - set(ROOT.glob("msg/*Start.msg"))), ids=lambda path: path.name
)
def test_every_field_has_a_comment(path):
    lines = path.read_text().splitlines()
    fields = [number for number, line in enumerate(lines) if re.match(r"[\w/]+(\[.*\])? [a-z]", line)]
    assert fields
    assert all(lines[number - 1].startswith("#") for number in fields)


def test_the_unknown_grade_is_the_librarys():
    assert SeverityGrid.UNKNOWN == UNKNOWN_GRADE


def test_the_start_of_a_frame_is_all_but_its_leaves():
    whole, start = (list(each.get_fields_and_field_types().items()) for each in (FrameSeverity, FrameSeverityStart))
    assert whole == [*start, ("leaves", "sequence<crop_severity_ros/LeafSeverity>")]


def test_the_example_configuration_is_the_simulated_machine():
    written = yaml.safe_load(config_file("simulation.yaml").read_text())["/**/dose"]["ros__parameters"]
    assert written["boom"] == RIG.boom.model_dump()
    assert written["camera"] == pytest.approx(RIG.cameras["camera"].model_dump(exclude_unset=True), abs=1e-4)
