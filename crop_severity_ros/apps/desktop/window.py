"""The desktop program's window."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QHeaderView,
    QLabel,
    QMainWindow,
    QMessageBox,
    QProgressBar,
    QSplitter,
    QTableView,
    QWidget,
)

from crop_severity_ros.apps.charts import draw_grades
from crop_severity_ros.apps.desktop.chooser import Chooser
from crop_severity_ros.apps.desktop.details import Details
from crop_severity_ros.apps.desktop.photo import Outcome, Photo
from crop_severity_ros.apps.desktop.session import Session
from crop_severity_ros.apps.desktop.viewer import Viewer
from crop_severity_ros.apps.rows import leaf_rows
from crop_severity_ros.grading import profile
from crop_severity_ros.imaging.discovery import PHOTO_SUFFIXES
from crop_severity_ros.perception import InputError, draw_overlay, model_directory

_REFRESH_MS = 700
_Button = QMessageBox.StandardButton


class Window(QMainWindow):
    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self.setWindowTitle("Crop severity")
        self.setAcceptDrops(True)
        self._settings, self.session = settings, Session()
        self._shown: tuple[Photo, Outcome] | None = None
        self._leaf = 0
        self._lay_out()
        self._add_commands()
        self._refreshing = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._refreshing.timeout.connect(self._refresh)
        session = self.session
        session.changed.connect(lambda: self._refreshing.isActive() or self._refreshing.start())
        session.failed.connect(self._fail)
        session.grader_changed.connect(self._on_grader)
        session.shown.connect(self._on_shown)
        session.progressed.connect(self._on_progress)
        session.exported.connect(lambda path: self.statusBar().showMessage(f"Wrote {path}"))
        self.table.selectionModel().currentRowChanged.connect(self._show_current)
        self.viewer.clicked.connect(self._on_click)
        self.details.left_out.clicked.connect(self._toggle_leaf)
        self._on_progress(0, 0)
        self.resize(1280, 820)
        if settings.contains("geometry"):
            self.restoreGeometry(settings.value("geometry"))
        session.choose(str(settings.value("profile", "general")), str(settings.value("model", "default")))

    def _lay_out(self) -> None:
        self.viewer, self.details = Viewer(), Details()
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.table.setTabKeyNavigation(False)
        self.table.setModel(self.session.table)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.table.horizontalHeader().setDefaultSectionSize(95)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.setSortingEnabled(True)
        self.table.verticalHeader().hide()
        self._chart = FigureCanvasQTAgg(Figure(dpi=75))  # type: ignore[no-untyped-call]
        self.histogram = self._chart.figure.add_axes((0.17, 0.11, 0.8, 0.86))
        self.histogram.set_axis_off()
        below, whole = QSplitter(), QSplitter(Qt.Orientation.Vertical)
        sizes: dict[QSplitter, dict[QWidget, int]] = {
            below: {self.table: 690, self.details: 250, self._chart: 340},
            whole: {self.viewer: 520, below: 240},
        }
        for splitter, parts in sizes.items():
            for part in parts:
                splitter.addWidget(part)
            splitter.setSizes(list(parts.values()))
        self.setCentralWidget(whole)
        self.progress = QProgressBar(format="%v of %m")
        self.progress.setMaximumWidth(260)
        self.statusBar().addPermanentWidget(self.progress)
        self.statusBar().showMessage("Open or drop photos or a folder")

    def _add_commands(self) -> None:
        self.commands: dict[str, QAction] = {}
        bar = self.addToolBar("Commands")
        bar.setMovable(False)
        bar.toggleViewAction().setVisible(False)
        menus: dict[str, list[tuple[str, str, Callable[[], object]]]] = {
            "&File": [
                ("Open photos", "Ctrl+O", self._ask_for_photos),
                ("Open folder", "Ctrl+Shift+O", self._ask_for_folder),
                ("Close all", "Ctrl+W", self._close_all),
                ("Export to Excel", "Ctrl+E", self._export),
            ],
            "&Grade": [("Grade all", "Ctrl+G", self.session.grade_all), ("Cancel", "Esc", self.session.cancel)],
            "&View": [
                ("Previous", "Left", lambda: self._step(-1)),
                ("Next", "Right", lambda: self._step(1)),
                ("Zoom in", "+", lambda: self.viewer.zoom(1.5)),
                ("Zoom out", "-", lambda: self.viewer.zoom(1 / 1.5)),
                ("Fit", "0", lambda: self.viewer.zoom(0)),
            ],
        }
        for title, entries in menus.items():
            menu = self.menuBar().addMenu(title)
            for name, keys, command in entries:
                self.commands[name] = action = menu.addAction(name)
                action.setShortcut(keys)
                action.triggered.connect(lambda _=False, command=command: command())
                if title != "&View":
                    bar.addAction(action)
            bar.addSeparator()
        self.profile = Chooser(
            sorted(path.stem for path in profile.BUILT_IN.glob("*.yaml")),
            lambda: QFileDialog.getOpenFileName(self, "Profile", self._folder, "Profiles (*.yaml *.yml)")[0],
        )
        self.model = Chooser(
            list(model_directory.list_built_in_models()),
            lambda: QFileDialog.getOpenFileName(self, "Model", self._folder, "Models (card.yaml *.pt)")[0].removesuffix(
                f"/{model_directory.CARD_FILE}"
            ),
        )
        for title, chooser in (("Profile", self.profile), ("Model", self.model)):
            bar.addWidget(QLabel(f"  {title} "))
            bar.addWidget(chooser)
            chooser.chosen.connect(self._choose)

    @property
    def _folder(self) -> str:
        return str(self._settings.value("folder", ""))

    def _tell(self, text: str, buttons: _Button = _Button.Ok) -> QMessageBox:
        box = QMessageBox(QMessageBox.Icon.Warning, self.windowTitle(), text, buttons, self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        return box

    def _fail(self, message: str) -> None:
        self._tell(message).open()
        if self.session.grader:
            self._show_choice()
        elif self._settings.contains("model"):
            for name in ("profile", "model"):  # What was remembered has been moved or damaged.
                self._settings.remove(name)
            self.session.choose("general", "default")

    def _may_discard(self) -> bool:
        question = "The leaves that you left out have not been exported. Discard that?"
        return (
            not self.session.unsaved or self._tell(question, _Button.Discard | _Button.Cancel).exec() == _Button.Discard
        )

    def _show_choice(self) -> None:
        for chooser, value in zip((self.profile, self.model), self.session.choice, strict=True):
            chooser.display(value)

    def _choose(self) -> None:
        choice = (self.profile.currentText(), self.model.currentText())
        if choice != self.session.choice and self._may_discard():
            self.session.choose(*choice)
        else:
            self._show_choice()

    def _on_grader(self) -> None:
        for name, value in zip(("profile", "model"), self.session.choice, strict=True):
            self._settings.setValue(name, value)
        self._show_choice()
        self._on_progress(0, 0)
        self._show_current()

    def open_photos(self, paths: list[Path]) -> None:
        if not paths:
            return
        before = len(self.session.table.photos)
        try:
            self.session.add(paths)
        except InputError as error:
            self._tell(str(error)).open()
            return
        self._settings.setValue("folder", str(paths[0].absolute().parent))
        self.table.selectRow(min(before, len(self.session.table.photos) - 1))
        self.table.setFocus()

    def _ask_for_photos(self) -> None:
        kinds = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(PHOTO_SUFFIXES))
        names = QFileDialog.getOpenFileNames(self, "Open photos", self._folder, f"Photos ({kinds})")[0]
        self.open_photos(list(map(Path, names)))

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open folder", self._folder):
            self.open_photos([Path(name)])

    def _close_all(self) -> None:
        if self._may_discard():
            self.session.clear()
            self._show_current()

    def _export(self) -> None:
        dialog = QFileDialog(self, "Export to Excel", self._folder, "Excel workbooks (*.xlsx)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("xlsx")
        dialog.selectFile("results.xlsx")
        dialog.fileSelected.connect(lambda name: self.session.export(Path(name)))
        dialog.open()

    def _step(self, rows: int) -> None:
        self.table.selectRow(self.table.currentIndex().row() + rows)

    def _show_current(self) -> None:
        self._shown, self._leaf = None, 0
        if (index := self.table.currentIndex()).isValid():
            self.session.show(self.session.table.photos[index.row()])
        else:
            self.viewer.display(None, None)
        self.details.display("", {})

    def _on_shown(self, photo: Photo, outcome: Outcome) -> None:
        self._shown = (photo, outcome)
        self.viewer.display(outcome.bgr, None)
        self._draw()

    def _draw(self, overlay: bool = True) -> None:
        if not self._shown:
            return
        photo, outcome = self._shown
        grades = outcome.grades
        if overlay and grades and outcome.bgr is not None:
            self.viewer.overlay.display(draw_overlay(outcome.bgr, grades.exclude_leaves(photo.left_out)))
            self.session.table.refresh()
        if grades and self._leaf:
            leaf, row = grades.leaves[self._leaf - 1], list(leaf_rows(photo.name, grades))[self._leaf - 1]
            row |= {"advice": grades.profile.grades[leaf.grade].advice, "detail": "cut by the photo's edge" * leaf.cut}
            self.details.display(f"Leaf {leaf.id}", row, leaf.id in photo.left_out)
            self.viewer.mark(leaf.box)
        else:
            self.details.display(f"Whole photo: {photo.row['status']}", photo.row)
            self.viewer.mark(None)

    def _on_click(self, x: int, y: int) -> None:
        if self._shown and (grades := self._shown[1].grades):
            self._leaf = int(grades.leaf_ids[min(y, grades.height - 1), min(x, grades.width - 1)])
            self._draw(overlay=False)

    def _toggle_leaf(self) -> None:
        if self._shown and self._leaf:
            self.session.toggle(self._shown[0], self._leaf)
            self._draw()

    def _on_progress(self, done: int, total: int) -> None:
        self.progress.setRange(0, total)
        self.progress.setValue(done)
        self.progress.setVisible(done < total)
        self.commands["Cancel"].setEnabled(done < total)
        self.commands["Grade all"].setEnabled(done == total and self.session.grader is not None)

    def _refresh(self) -> None:
        photos, grader = self.session.table.photos, self.session.grader
        self.session.table.refresh()
        if grader:
            self.histogram.clear()
            counts = self.session.leaves_by_grade()
            draw_grades(self.histogram, grader.profile, [counts[n] for n in range(len(grader.profile.grades))])
            self._chart.draw_idle()  # type: ignore[no-untyped-call]
            if photos:
                done = sum(photo.outcome is not None for photo in photos)
                self.statusBar().showMessage(f"{done} of {len(photos)} photos done, on {grader.device}. Click a leaf.")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_photos([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_discard())
        if event.isAccepted():
            self._settings.setValue("geometry", self.saveGeometry())
            self._refreshing.stop()
            self.session.close()
