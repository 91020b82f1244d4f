import os
from pathlib import Path

import pytest
from hypothesis import settings

import vinelang
from vinelang.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data. Reference answers stand beside it, in `../reference`."""
    folder = os.environ.get("VINELANG_DATA")
    if not folder:
        pytest.skip("VINELANG_DATA is not set")
    return Path(folder)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def fault():
    """Run a script that must fail, and return the text of its error."""

    def run(code, **values):
        with pytest.raises(vinelang.VineError) as caught:
            vinelang.run(code, **values)
        return str(caught.value)

    return run


@pytest.fixture
def cli(folder, capsys):
    """Run a script through the command line, in this process. Returns (status, stdout, stderr)."""

    def run(code, *arguments, command="run"):
        (folder / "job.vine").write_text(code, encoding="utf-8")
        status = main([command, "job.vine", *arguments])
        return status, *capsys.readouterr()

    return run
