import pytest

import crop_severity_ros.offline  # noqa: F401

pytest.importorskip("ultralytics")
