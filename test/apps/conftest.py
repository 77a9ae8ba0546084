import pytest

from crop_severity_ros.apps.cli import main


@pytest.fixture
def cli(capsys):
    """Runs crop-severity, checks its exit status and gives what it printed."""

    def run(*arguments, status=0):
        code = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed.err if status else printed.out

    return run
