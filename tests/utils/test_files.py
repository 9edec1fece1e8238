from itertools import islice

from focus_mm.utils.files import atomic_path, numbered


def test_the_longest_legal_names_can_be_written_and_numbered(tmp_path):
    for name in ('a.' + 'b' * 253, '猫' * 83 + '.png'):
        for file in islice(numbered(tmp_path / name), 3):
            with atomic_path(file) as draft:
                draft.touch()
    assert len(list(tmp_path.iterdir())) == 6
