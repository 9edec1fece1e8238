import pytest

from focus_mm.errors import InputError
from focus_mm.utils.locks import sole_use


def test_a_folder_serves_one_run_at_a_time(tmp_path):
    with sole_use(tmp_path), pytest.raises(InputError, match='Another run'), sole_use(tmp_path):
        pass
    with sole_use(tmp_path):
        pass
