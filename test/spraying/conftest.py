from contextlib import ExitStack

import pytest
from spray_bench import Bench


@pytest.fixture
def make_bench(tmp_path):
    with ExitStack() as stack:
        yield lambda *patches, **options: stack.enter_context(Bench(tmp_path / "job", patches, **options))
