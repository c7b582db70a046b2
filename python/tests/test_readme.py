import re
from pathlib import Path

from kernelnet import load


def test_example_of_the_readme(train, tmp_path, monkeypatch):
    # The README is beside the tests where CI copies them, and one folder higher in a checkout.
    pages = (folder / "README.md" for folder in Path(__file__).resolve().parents[1:3])
    text = next(page for page in pages if page.exists()).read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    frame, total = train
    sales = frame.assign(churned=total > total.median())
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {"sales": sales})  # noqa: S102
    assert load("churn.knet").score(frame, sales["churned"]) > 0.8
