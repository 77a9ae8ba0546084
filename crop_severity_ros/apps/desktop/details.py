"""The figures of the photo on show and of the leaf that was clicked."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QGroupBox, QLabel

from crop_severity_ros.apps.rows import Row
from crop_severity_ros.imaging.overlay import format_percent

_LINES = {
    "severity": "Severity",
    "grade_name": "Grade",
    "lesion_count": "Lesions",
    "lesion_pixels": "Lesion pixels",
    "leaf_pixels": "Leaf pixels",
    "confidence": "Confidence",
    "advice": "Advice",
    "detail": "Note",
}


class Details(QGroupBox):
    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self)
        self._form.setVerticalSpacing(2)
        self.lines = {key: QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True) for key in _LINES}
        for key, label in self.lines.items():
            self._form.addRow(_LINES[key], label)
        self.left_out = QCheckBox("Leave this leaf out (Del)")
        self.left_out.setShortcut("Del")
        self.left_out.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._form.addRow(self.left_out)
        self.display("", {})

    def display(self, title: str, row: Row, left_out: bool | None = None) -> None:
        """`left_out` is None for a whole photo."""
        self.setTitle(title)
        for key, label in self.lines.items():
            value = row.get(key)
            self._form.setRowVisible(label, value not in (None, ""))
            label.setText(format_percent(value) if key == "severity" and value is not None else str(value))
        self.left_out.setVisible(left_out is not None)
        self.left_out.setChecked(bool(left_out))
