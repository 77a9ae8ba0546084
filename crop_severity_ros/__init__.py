"""Crop disease severity from a camera, and spot spraying from that severity."""

# The message generator makes a package of the same name; this lets its `msg` be found from here.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
