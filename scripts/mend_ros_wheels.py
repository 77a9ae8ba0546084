"""The ROS wheels' CMake files name include folders on the machine that built them; this points them here."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

for path in Path(sys.prefix).glob("share/*/cmake/*Export.cmake"):
    mended = re.sub(
        r'/opt/python/[^;"]*',
        lambda found: np.get_include() if "numpy" in found[0] else sysconfig.get_path("include"),
        path.read_text(),
    )
    path.write_text(mended)
