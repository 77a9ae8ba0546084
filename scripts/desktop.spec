# For PyInstaller: `make bundle` writes the desktop program, with its Python and model, to dist/crop-severity/.
from pathlib import Path

from PyInstaller.utils.hooks import collect_dynamic_libs, copy_metadata

root = Path(SPECPATH).parent
package = root / "crop_severity_ros"
found = Analysis(
    [str(package / "apps" / "desktop" / "__main__.py")],
    pathex=[str(root)],
    # OpenVINO opens its plugins by name, so no import shows them.
    binaries=collect_dynamic_libs("openvino", search_patterns=["*.so*", "*.dll", "*.dylib"]),
    datas=[(str(package / name), f"crop_severity_ros/{name}") for name in ("profiles", "models")]
    + copy_metadata("crop-severity-ros"),
    hiddenimports=["crop_severity_ros.apps.desktop"],
    excludes=["tkinter"],
)
program = EXE(PYZ(found.pure), found.scripts, exclude_binaries=True, name="crop-severity", console=False)
COLLECT(program, found.binaries, found.datas, name="crop-severity")
