from importlib import metadata

import pytest

from focus_mm.errors import InputError
from focus_mm.utils.versions import check_versions


def check(monkeypatch, torch_version):
    stated = ['torch>=2.6', 'no-such-library>=1', 'pytest>=99; extra == "dev"']
    version = metadata.version
    monkeypatch.setattr(metadata, 'requires', lambda _: stated)
    monkeypatch.setattr(
        metadata, 'version', lambda name: torch_version if name == 'torch' else version(name)
    )
    return check_versions.__wrapped__()


def test_an_old_library_is_named_with_its_remedy(monkeypatch):
    with pytest.raises(InputError, match=r"torch 2\.1\.0 is installed.*pip install 'torch>=2\.6'"):
        check(monkeypatch, '2.1.0')


@pytest.mark.parametrize('version', ['2.6.0a0+nv25', '2.14.1+cu126'])
def test_builds_forks_and_extras_pass(monkeypatch, version):
    assert check(monkeypatch, version) is None
