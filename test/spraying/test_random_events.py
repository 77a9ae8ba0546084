"""Whatever happens in whatever order, a valve is open only when it may be."""

import cmath
import contextlib
import math
import tempfile
from pathlib import Path

import numpy as np
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from spray_bench import EVERYWHERE, STEP, Bench, rig_with, stamped_off, withheld

from crop_severity_ros.errors import InputError

RIG = rig_with(antenna={"x": -0.5, "y": 0.2})
ZONES = shapely.union_all([shapely.box(x, y, x + 0.5, y + 1) for x in (4, 7.5, 11, 14) for y in (-3, 0.2)])
FAULTS = {
    "none": {},
    "no odometry": {"odometry": withheld},
    "NaN odometry": {"odometry": lambda reading: reading | {"pose": reading["pose"]._replace(x=math.nan)}},
    "no frames": {"frame": withheld},
    "old frames": {"frame": stamped_off(-5)},
    "no fix": {"fix": None},
    "poor fix": {"fix": 0.15},
}
LEG = st.tuples(
    st.sampled_from(["arm", "arm", "arm", "go on", "go on", "disarm", "pose jump", "clock jump"]),
    st.sampled_from(["none"] * 4 + list(FAULTS)),
    st.sampled_from([-1, 0, 0.03]) | st.floats(0.3, 3),
    st.floats(-0.5, 0.5),
    st.integers(1, 18),
)


class Watched:
    """Knows by itself what each input's age is and whether the sprayer was armed."""

    def __init__(self, bench):
        self.bench, self.armed, self.speed, self.opened = bench, True, 1.0, 0
        self.heard = {"odometry": bench.time, "frame": bench.time, "fix": bench.time}

    def act(self, action):
        bench = self.bench
        if action == "arm":
            with contextlib.suppress(InputError):
                bench.sprayer.arm(bench.time)
                self.armed = True
        elif action == "disarm":
            bench.sprayer.disarm(bench.time, "by request")
        elif action == "pose jump":
            bench.odom_shift += 10
            if bench.time - self.heard["odometry"] > 5:  # Since a clock jump it has known no pose to jump from.
                return
        elif action == "clock jump":
            bench.time += 5
        if action not in ("arm", "go on"):
            self.armed = False

    def drive(self, fault, wanted_speed, turn, tenths):
        bench = self.bench
        for _ in range(5 * tenths):
            self.speed += np.clip(wanted_speed - self.speed, -0.1, 0.1)
            self.heard |= {name: bench.time for name in self.heard if FAULTS[fault].get(name, 0.15) == 0.15}
            bench.run(2 * STEP, self.speed, turn, **FAULTS[fault])
            for moment in bench.log[-2:]:
                if moment.command.duty.any():
                    self.opened += 1
                    self.check(moment, turn, bench.time - self.heard["odometry"] < 0.03)

    def check(self, moment, turn, speed_is_known):
        is_open, offsets = moment.command.duty > 0, RIG.boom.offsets
        # A jump of pose cannot be known before odometry shows it.
        assert self.armed or not speed_is_known
        for name, timeout in (("odometry", 0.2), ("frame", 0.5), ("fix", 1.5)):
            assert moment.time - self.heard[name] <= timeout + 1e-3
        nozzles = moment.place + 1j * offsets[is_open] * cmath.rect(1, moment.yaw)
        assert not shapely.dwithin(ZONES, shapely.points(nozzles.real, nozzles.imag), 0.0625).any()
        assert moment.command.rate.max() <= 222
        if speed_is_known:
            speeds = (self.speed - turn * offsets)[is_open]
            assert speeds.min() >= RIG.min_speed
            assert (moment.command.duty[is_open] * 0.333 * 600 / (speeds * 3.6 * 0.125)).max() <= 222 + 1e-6


@settings(max_examples=40)
@given(st.lists(LEG, min_size=4, max_size=10))
def test_no_valve_opens_while_disarmed_stale_stopped_or_in_a_zone(legs):
    with tempfile.TemporaryDirectory() as job, Bench(Path(job), [EVERYWHERE], RIG, zones=ZONES) as bench:
        watched = Watched(bench)
        watched.drive("none", 1.5, 0, 14)
        assert watched.opened
        for action, *leg in legs:
            watched.act(action)
            watched.drive(*leg)
