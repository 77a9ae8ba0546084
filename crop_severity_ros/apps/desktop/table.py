"""The table of open photos."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from crop_severity_ros.apps.desktop.photo import Photo
from crop_severity_ros.apps.tables import printable
from crop_severity_ros.imaging.overlay import format_percent

Index = QModelIndex | QPersistentModelIndex
_COLUMNS = {
    "image": "Photo",
    "status": "Status",
    "severity": "Severity",
    "grade": "Grade",
    "leaves": "Leaves",
    "lesion_count": "Lesions",
}
_KEYS = list(_COLUMNS)


class PhotoTable(QAbstractTableModel):
    """Sorts by itself: a proxy model would call into Python for every comparison."""

    def __init__(self) -> None:
        super().__init__()
        self.photos: list[Photo] = []

    def fill(self, photos: list[Photo]) -> None:
        self.beginResetModel()
        self.photos = photos
        self.endResetModel()

    def refresh(self) -> None:
        if self.photos:
            self.dataChanged.emit(self.index(0, 1), self.index(len(self.photos) - 1, len(_KEYS) - 1))

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.photos)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_KEYS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        titled = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _COLUMNS[_KEYS[section]] if titled else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        row, key = self.photos[index.row()].row, _KEYS[index.column()]
        if (value := row.get(key)) is None:
            return ""
        if key == "severity":
            return format_percent(value)
        return f"{value} {row['grade_name']}" if key == "grade" else printable(str(value))

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if column < 0:
            return
        self.layoutAboutToBeChanged.emit()
        followed = [(index, self.photos[index.row()]) for index in self.persistentIndexList()]
        values = {photo: photo.row.get(_KEYS[column]) for photo in self.photos}
        known = {photo: value for photo, value in values.items() if value is not None}
        self.photos = sorted(known, key=known.__getitem__, reverse=order == Qt.SortOrder.DescendingOrder)
        self.photos += [photo for photo in values if photo not in known]
        for index, photo in followed:
            self.changePersistentIndex(index, self.index(self.photos.index(photo), index.column()))
        self.layoutChanged.emit()
