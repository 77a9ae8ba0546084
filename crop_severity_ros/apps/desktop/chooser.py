"""A list of built-in names that can also take a path."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox


class Chooser(QComboBox):
    chosen = Signal()

    def __init__(self, names: list[str], browse: Callable[[], str]) -> None:
        super().__init__()
        self._browse, self._value = browse, ""
        self.addItems([*names, "Other…"])
        self.setMaximumWidth(260)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.activated.connect(self._on_activated)

    def display(self, value: str) -> None:
        if self.findText(value) < 0:
            self.insertItem(self.count() - 1, value)
        self._value = value
        self.setCurrentText(value)

    def _on_activated(self, index: int) -> None:
        self.display((self._browse() or self._value) if index == self.count() - 1 else self.currentText())
        self.chosen.emit()
