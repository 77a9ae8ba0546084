"""What the operator should know although the sprayer may go on."""

from crop_severity_ros.spraying.sprayer import Sprayer
from crop_severity_ros.spraying.state import State

_MIN_REPORTED_UNKNOWN_FRACTION = 0.1


def warnings_for(sprayer: Sprayer, now: float, states: set[int]) -> list[str]:
    """`states` are those that any nozzle has had lately."""
    boom, policy = sprayer.rig.boom, sprayer.policy
    rate_times_speed = boom.flow_l_min * 600 / (3.6 * boom.spacing)
    warnings = [sprayer.record.fault] if sprayer.record.fault and sprayer.armed else []
    if State.SPRAYING_SHORT in states:
        highest = rate_times_speed / max(response.rate_l_ha for response in policy.responses)
        warnings.append(f"the dose falls short: the nozzles give every rate only up to {highest:.2f} m/s")
    if State.TOO_SLOW in states:
        lowest = rate_times_speed * boom.min_duty / policy.product.max_rate_l_ha
        warnings.append(f"due ground was missed: below {lowest:.2f} m/s the lowest duty would exceed the label")
    if State.NO_SPRAY_ZONE in states:
        warnings.append("at a no-spray zone")
    if State.STOPPED in states:
        warnings.append("standing or reversing")
    speed = 0 if sprayer.track.hold(now) else sprayer.track.newest.velocity.forward
    for name, camera in sprayer.cameras.items():
        if resolution_warning := camera.get_resolution_warning():
            warnings.append(f"camera '{name}': {resolution_warning}")
        if camera.hold(now):
            continue
        if speed > camera.max_overlap_speed:
            warnings.append(
                f"camera '{name}' has too few graded frames to see all ground twice at this speed: "
                f"{camera.highest_speed:.2f} m/s at most"
            )
        elif speed > camera.highest_speed:
            warnings.append(
                f"camera '{name}' is too near the boom for this speed: {camera.highest_speed:.2f} m/s at most"
            )
        if not camera.status.is_usable:
            warnings.append(f"camera '{name}': {camera.status.words}, so its ground is unseen")
        elif camera.unknown_fraction >= _MIN_REPORTED_UNKNOWN_FRACTION:
            warnings.append(
                f"camera '{name}': {camera.unknown_fraction:.0%} of the image could not be judged; "
                "check the lens, the light and the resolution"
            )
    return warnings
