"""crop-severity desktop"""

import importlib.util
import signal
from argparse import Namespace

from crop_severity_ros.errors import InputError


def run(options: Namespace) -> int:
    if not importlib.util.find_spec("PySide6"):
        raise InputError("the desktop program needs PySide6: in the project, run pip install '.[desktop]'")
    from PySide6.QtCore import QSettings
    from PySide6.QtWidgets import QApplication

    from crop_severity_ros.apps.desktop.window import Window

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(["crop-severity"])
    window = Window(QSettings("crop_severity_ros", "desktop"))
    window.show()
    window.open_photos(options.photos)
    return application.exec()
