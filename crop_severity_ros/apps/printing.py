"""Figures as a table on the terminal."""

from collections.abc import Mapping


def print_figures(columns: Mapping[str, Mapping[str, float | None]], meanings: Mapping[str, str]) -> None:
    print(" " * 16 + "".join(f"{title:>13}" for title in columns))
    for name, meaning in meanings.items():
        values = [figures.get(name) for figures in columns.values()]
        if any(value is not None for value in values):
            cells = (
                "-" if value is None else f"{value:{'d' if isinstance(value, int) else '.3f'}}" for value in values
            )
            print(f"{name:16}" + "".join(f"{cell:>13}" for cell in cells) + f"  {meaning}")
