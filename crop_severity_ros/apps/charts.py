"""What the reports and the desktop program draw alike."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from crop_severity_ros.grading.profile import Profile
from crop_severity_ros.imaging.overlay import get_grade_colours


def hex_colours(grades: int) -> list[str]:
    return [f"#{red:02x}{green:02x}{blue:02x}" for blue, green, red in get_grade_colours(grades)]


def draw_grades(axes: Axes, profile: Profile, leaves: Sequence[int]) -> None:
    axes.bar_label(axes.bar(range(len(leaves)), leaves, color=hex_colours(len(leaves))))
    axes.set_xticks(range(len(leaves)), [grade.name for grade in profile.grades], parse_math=False)
    axes.set(ylabel="Leaves", ylim=(0, 1.2 * max(*leaves, 1)))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
