# The dose node's parameters for the simulated sprayer. For a real machine, copy this file and measure every
# value as docs/measuring.md describes. Positions are in the vehicle's frame: x forward, y left, z up from the ground.
/**/dose:
  ros__parameters:
    policy: general_water       # an example by name, or the path of your own
    canopy_height: 0.1          # m above the ground
    leaf_length: 0.075          # m, a typical leaf or leaflet; it sets the resolution that the camera needs

    boom:
      nozzles: 8
      spacing: 0.115            # m
      x: 0.0                    # m, the boom's middle
      y: 0.0
      footprint_width: 0.115    # m, one nozzle's spray at the canopy, across the row
      footprint_length: 0.04    # m, and along it
      flow_l_min: 0.30636       # one nozzle, fully open
      open_delay: 0.03          # s, from command to spray on the leaves
      close_delay: 0.02
      min_duty: 0.2             # 1.0 for on/off valves
      min_pulse: 0.02           # s

    cameras: [camera]           # each gives <name>/severity and <name>/camera_info
    camera:                     # Full HD, with a view 0.96 m wide: 0.5 mm per pixel on the canopy
      x: 0.8                    # m, the lens
      y: 0.0
      z: 1.0
      roll: 0.0                 # rad
      pitch: 1.5708             # straight down
      yaw: 0.0                  # the top of the picture is ahead

    # With a satellite receiver on `fix`:
    # antenna: {x: -0.5, y: 0.0}
    # zones: /path/to/no_spray.geojson
