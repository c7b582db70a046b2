import importlib.metadata
import platform
from pathlib import Path

import kernelnet


def test_the_wheel_is_for_this_platform_and_any_python():
    wheel = importlib.metadata.distribution("kernelnet").read_text("WHEEL")
    assert "Root-Is-Purelib: false" in wheel
    (tag,) = [line for line in wheel.splitlines() if line.startswith("Tag: ")]
    assert tag.startswith("Tag: py3-none-")
    assert tag.endswith(platform.machine().lower())


def test_the_wheel_has_types_and_licences():
    folder = Path(kernelnet.__file__).parent
    assert (folder / "py.typed").exists()
    assert "MIT License" in importlib.metadata.distribution("kernelnet").read_text(
        "licenses/LICENSE"
    )
    assert "The Gonum Authors" in (folder / "THIRD_PARTY_LICENSES").read_text("utf-8")
