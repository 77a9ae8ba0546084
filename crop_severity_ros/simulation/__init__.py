"""A field with ground truth, a camera over it, a vehicle and its valves."""
