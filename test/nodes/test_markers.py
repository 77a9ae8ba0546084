import numpy as np
import pytest
from spray_bench import EVERYWHERE, Bench, Patch
from std_msgs.msg import Header

from crop_severity_ros.nodes.markers import sprayer_markers


def drawn(bench):
    array = sprayer_markers(Header(), bench.sprayer, bench.log[-1].command, bench.sprayer.pose, "armed; too slow")
    return {marker.ns: marker for marker in array.markers}


def bounds(marker):
    points = np.array([(point.x, point.y) for point in marker.points])
    return [*points.min(axis=0), *points.max(axis=0)]


def test_markers_lie_where_things_are(tmp_path):
    with Bench(tmp_path, [Patch(1.5, 1.8), Patch(3.0, 3.2, 3, -0.3, -0.1), Patch(2.0, 2.1, 1, 0.3, 0.4)]) as bench:
        bench.run(2.5)
        markers = drawn(bench)
    assert bounds(markers["trail"]) == pytest.approx([1.43, 0.0625, 1.87, 0.0625], abs=0.02)
    assert bounds(markers["grade 3"]) == pytest.approx([3.0, -0.3, 3.2, -0.1], abs=0.035)
    assert bounds(markers["view camera"]) == pytest.approx([2.88, -0.58, 3.75, 0.58], abs=0.03)
    assert bounds(markers["scout"]) == pytest.approx([2.05, 0.35] * 2, abs=0.03)
    assert (len(markers["nozzles closed"].points), markers["status"].text) == (8, "armed\ntoo slow")


def test_their_number_is_bounded(tmp_path):
    with Bench(tmp_path, [EVERYWHERE]) as bench:
        sizes = []
        for _ in range(2):
            bench.run(8, 2.0)
            sizes.append(sum(len(marker.points) for marker in drawn(bench).values()))
    assert sizes[0] == sizes[1] < 1000
