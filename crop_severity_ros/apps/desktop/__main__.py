"""The entry of the bundled program, which opens its window at once."""

import sys

from crop_severity_ros.apps.cli import main

sys.exit(main(["desktop", *sys.argv[1:]]))
