"""The library and command line without ROS. colcon builds the messages and nodes, from CMakeLists.txt."""

from setuptools import setup

setup()
