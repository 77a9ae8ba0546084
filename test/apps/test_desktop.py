import cv2
import numpy as np
import openpyxl
import pytest

pytest.importorskip("PySide6")

from PySide6.QtCore import QMimeData, QPointF, QSettings, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from crop_severity_ros.apps.desktop.window import Window

CONTROL, LEFT = Qt.KeyboardModifier.ControlModifier, Qt.MouseButton.LeftButton
PATIENCE = 30_000


@pytest.fixture
def start(qtbot, tmp_path):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)

    def start():
        window = Window(QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat))
        qtbot.addWidget(window, before_close_func=lambda _: window.session.clear())
        window.show()
        window.activateWindow()
        qtbot.waitUntil(lambda: window.session.grader is not None, timeout=PATIENCE)
        return window

    return start


@pytest.fixture
def window(start, qtbot, tmp_path, picture):
    (folder := tmp_path / "photos").mkdir()
    for name, bgr in (("a.png", picture), ("b.png", picture[:240]), ("c.png", picture[240:])):
        cv2.imwrite(str(folder / name), bgr)
    (folder / "d.jpg").write_bytes(b"broken")
    window, dropped = start(), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(folder))])
    with qtbot.waitSignal(window.session.shown, timeout=PATIENCE):
        window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier))
    return window


def column(window, number):
    model = window.table.model()
    return [model.index(row, number).data() for row in range(model.rowCount())]


def grade_all(qtbot, window):
    qtbot.keyClick(window.table, "g", CONTROL)
    qtbot.waitUntil(lambda: "not graded yet" not in column(window, 1), timeout=PATIENCE)


def click_leaf(qtbot, window, grades, leaf):
    y, x = np.unravel_index(
        cv2.distanceTransform(np.uint8(grades.leaf_ids == leaf.id), cv2.DIST_L2, 3).argmax(), grades.mask.shape
    )
    pane = window.viewer.overlay
    qtbot.mouseClick(pane.viewport(), LEFT, pos=pane.mapFromScene(float(x), float(y)))


def test_grade_one_step_through_grade_all_and_sort(qtbot, window):
    assert column(window, 1) == ["graded"] + ["not graded yet"] * 3
    with qtbot.waitSignal(window.session.shown, timeout=PATIENCE) as shown:
        qtbot.keyClick(window.table, Qt.Key.Key_Right)
    assert shown.args[0].name == "b.png"
    grade_all(qtbot, window)
    assert column(window, 1) == ["graded"] * 3 + ["unreadable"]
    header = window.table.horizontalHeader()
    for _ in range(2):
        qtbot.mouseClick(header.viewport(), LEFT, pos=QPointF(header.sectionPosition(2) + 20, 8).toPoint())
    severities = [float(cell[:-1]) for cell in column(window, 2)[:3]]
    assert severities == sorted(severities, reverse=True)
    assert column(window, 0)[window.table.currentIndex().row()] == "b.png"
    leaves = sum(map(int, column(window, 4)[:3]))
    qtbot.waitUntil(lambda: sum(bar.get_height() for bar in window.histogram.patches) == leaves)


def test_both_pictures_zoom_together(qtbot, window):
    panes = (window.viewer.photo, window.viewer.overlay)
    fitted = panes[0].transform().m11()
    for _ in range(2):
        qtbot.keyClick(window.table, "+")
    assert [pane.transform().m11() for pane in panes] == pytest.approx([2.25 * fitted] * 2)
    panes[1].verticalScrollBar().setValue(17)
    assert panes[0].verticalScrollBar().value() == 17


def test_a_clicked_leaf_shows_its_figures_and_can_be_left_out_of_the_export(qtbot, window, picture, tmp_path):
    grades = window.session.grader.grade(picture)
    worst = max(grades.leaves, key=lambda leaf: leaf.lesion_pixels)
    click_leaf(qtbot, window, grades, worst)
    lines = {key: label.text() for key, label in window.details.lines.items()}
    assert (lines["lesion_pixels"], lines["advice"]) == (
        str(worst.lesion_pixels),
        grades.profile.grades[worst.grade].advice,
    )
    qtbot.mouseClick(window.details.left_out, LEFT, pos=QPointF(8, 8).toPoint())

    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().button(QMessageBox.StandardButton.Cancel).click())
    assert not window.close()

    window.commands["Export to Excel"].trigger()
    dialog = window.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "mine"))
    with qtbot.waitSignal(window.session.exported, timeout=PATIENCE):
        dialog.accept()
    book = openpyxl.load_workbook(tmp_path / "mine.xlsx")
    photo = dict(zip(*list(book["Photos"].values)[:2], strict=True))
    remaining = (grades.lesion_pixels - worst.lesion_pixels) / (grades.leaf_pixels - worst.leaf_pixels)
    assert (photo["severity"], photo["detail"]) == (pytest.approx(remaining), f"leaves left out: {worst.id}")
    assert [row[1] for row in list(book["Leaves"].values)[1:]] == [leaf.id for leaf in grades.leaves if leaf != worst]
    assert window.close()


def test_another_profile_clears_the_results_and_is_remembered(qtbot, window, start):
    grade_all(qtbot, window)
    with qtbot.waitSignal(window.session.shown, timeout=PATIENCE):
        qtbot.keyClick(window.profile, Qt.Key.Key_Up)
    assert column(window, 1) == ["graded"] + ["not graded yet"] * 3
    window.close()
    assert start().session.grader.profile.name == "aloe_anthracnose"


def test_a_remembered_model_that_is_gone_is_named(start, tmp_path):
    (tmp_path / "settings.ini").write_text("[General]\nmodel=gone\n")
    window = start()
    assert "model 'gone'" in window.findChild(QMessageBox).text()
    assert window.model.currentText() == "default"


def test_a_long_run_can_be_cancelled(qtbot, window, tmp_path):
    for number in range(5000):
        (tmp_path / f"photos/{number}.png").hardlink_to(tmp_path / "photos/a.png")
    window.open_photos([tmp_path / "photos"])
    qtbot.keyClick(window.table, "g", CONTROL)
    qtbot.waitUntil(lambda: window.progress.value() > 10, timeout=PATIENCE)
    qtbot.keyClick(window.table, Qt.Key.Key_Escape)
    qtbot.wait(300)
    done = column(window, 1).count("graded")
    qtbot.wait(300)
    assert 10 < done == column(window, 1).count("graded") < 5000
    assert not window.progress.isVisible()
