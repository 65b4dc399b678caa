"""A function, a loss, an optimiser, a language and a lesson are each a change in one place."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from engines import assert_recalculates

ROOT = Path(__file__).parents[1]
ENTRIES = {
    "algebra/functions.py": (
        "FUNCTIONS = {\n",
        '"sinh": Function("np.sinh({0})", "SINH({0})", "Math.sinh({0})",'
        ' lambda u, f: call("sqrt", 1 + f**2)),',
    ),
    "methods/losses.py": (
        "    for loss in (\n",
        'Loss("quartic", averaged=True, of_residual=lambda r: r**4),',
    ),
    "methods/optimizers.py": ("    return (\n", 'Optimizer("sign", -RATE * call("sign", g)),'),
}
LESSON = """
title = "New"
model = "y = sinh(a*x) + b"
loss = "quartic"
optimizer = "sign"
learning-rate = 0.01
steps = 5
init = { a = 0.5, b = 0 }
data = { x = [-1, 0, 2], y = [0, 1, 3] }
"""


def test_one_of_each(tmp_path):
    package = shutil.copytree(ROOT / "gdsheet", tmp_path / "gdsheet")
    shutil.copytree(ROOT / "templates", package / "templates")
    for file, (opening, entry) in ENTRIES.items():
        source = (package / file).read_text(encoding="utf-8")
        (package / file).write_text(source.replace(opening, f"{opening}{entry}\n", 1), encoding="utf-8")
    english = (package / "locales/en.toml").read_text(encoding="utf-8")
    (package / "locales/eo.toml").write_text(english.replace("What happened", "Kio okazis"), encoding="utf-8")
    (package / "lessons/new.toml").write_text(LESSON, encoding="utf-8")

    for words in (["build", "new", "--lang", "eo", "--format", "xlsx,html,json"], ["exercise", "new"]):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-m", "gdsheet", *words], cwd=tmp_path, env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
    assert_recalculates(tmp_path / "out/new.xlsx")
    assert "Math.sinh" in (tmp_path / "out/new.html").read_text(encoding="utf-8")
    first, second, *_ = json.loads((tmp_path / "out/new.json").read_bytes())["steps"]
    x, y = np.array([-1, 0, 2]), np.array([0, 1, 3])
    assert first["gradient"]["a"] == pytest.approx(
        np.mean(4 * (np.sinh(x / 2) - y) ** 3 * np.cosh(x / 2) * x)
    )
    assert second["parameters"] == {"a": 0.51, "b": 0.01}
