"""`make demo`: the whole pipeline from camera to valve as separate processes, monitored and recorded as a GIF."""
