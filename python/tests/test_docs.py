import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/dask.md"])
def test_the_python_examples_run_and_print(page, capsys):
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(example, {})  # noqa: S102
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", ["README.md", "docs/fit.md"])
def test_the_commands_run(page, command):
    Path("datasets").symlink_to(ROOT / "datasets")
    lines = re.findall(r"^    logitlab (.*)", (ROOT / page).read_text(), re.MULTILINE)
    assert "".join(command(*shlex.split(line, comments=True)) for line in lines)
