"""Thin ROS 2 adapters: the only code that knows rclpy and the messages."""

import os
import signal
import sys

if sys.argv[0] == "-m":  # A node is starting.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C during its imports ends it without a traceback.
    # Its arrays are small, and these libraries' idle threads spin on the cores that the other nodes need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
