"""A photo and its overlay side by side, which zoom and pan together."""

import numpy as np
from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPen, QPixmap, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView, QHBoxLayout, QWidget

from crop_severity_ros.arrays import Bytes

_MOST_ZOOM = 32


class Pane(QGraphicsView):
    """Its scene is in the photo's pixels, whatever the size of the picture shown."""

    zoomed = Signal(float)
    clicked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.picture = self.scene().addPixmap(QPixmap())
        self.picture.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        pen = QPen(Qt.GlobalColor.white, 2, Qt.PenStyle.DashLine)
        pen.setCosmetic(True)
        self.box = self.scene().addRect(QRectF(), pen)
        self.setBackgroundBrush(Qt.GlobalColor.darkGray)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The arrow keys stay with the table.
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAcceptDrops(False)
        self._pressed = QPoint()

    def display(self, bgr: Bytes | None) -> None:
        if bgr is None:
            self.picture.setPixmap(QPixmap())
            return
        height, width = bgr.shape[:2]
        pixels = np.ascontiguousarray(bgr)
        self.picture.setPixmap(
            QPixmap.fromImage(QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_BGR888))
        )
        scene = self.sceneRect()
        self.picture.setTransform(QTransform.fromScale(scene.width() / width, scene.height() / height))

    def wheelEvent(self, event: QWheelEvent) -> None:
        under = self.mapToScene(event.position().toPoint())
        self.zoomed.emit(1.25 ** (event.angleDelta().y() / 120))
        moved = self.mapFromScene(under) - event.position().toPoint()
        for bar, pixels in ((self.horizontalScrollBar(), moved.x()), (self.verticalScrollBar(), moved.y())):
            bar.setValue(bar.value() + pixels)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position().toPoint()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        place = self.mapToScene(event.position().toPoint())
        if (event.position().toPoint() - self._pressed).manhattanLength() < 5 and self.sceneRect().contains(place):
            self.clicked.emit(int(place.x()), int(place.y()))


class Viewer(QWidget):
    clicked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.photo, self.overlay = self._panes = Pane(), Pane()
        self._zoom = 1.0
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for pane, other in (self._panes, self._panes[::-1]):
            layout.addWidget(pane, 1)
            pane.zoomed.connect(self.zoom)
            pane.clicked.connect(self.clicked)
            pane.horizontalScrollBar().valueChanged.connect(other.horizontalScrollBar().setValue)
            pane.verticalScrollBar().valueChanged.connect(other.verticalScrollBar().setValue)

    def display(self, bgr: Bytes | None, overlay: Bytes | None) -> None:
        for pane, picture in zip(self._panes, (bgr, overlay), strict=True):
            if bgr is not None:
                pane.setSceneRect(0, 0, bgr.shape[1], bgr.shape[0])
            pane.display(picture)
        self.mark(None)
        self.zoom(0)

    def mark(self, box: tuple[int, int, int, int] | None) -> None:
        for pane in self._panes:
            pane.box.setRect(QRectF(*box) if box else QRectF())

    def zoom(self, factor: float) -> None:
        """It never goes below the size that fits, so 0 fits."""
        self._zoom = min(max(self._zoom * factor, 1), _MOST_ZOOM)
        room, scene = self.photo.viewport(), self.photo.sceneRect()
        scale = self._zoom * min(room.width() / max(scene.width(), 1), room.height() / max(scene.height(), 1))
        middle = self.photo.mapToScene(room.rect().center())
        for pane in self._panes:
            pane.setTransform(QTransform.fromScale(scale, scale))
        self.photo.centerOn(middle)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.zoom(1)
