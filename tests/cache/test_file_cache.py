import os
import signal
import subprocess
import sys

import torch

from focus_mm.cache.tensor_store import TensorStore


def filled(folder, fingerprint, count=4):
    store = TensorStore(folder, fingerprint, (2,), torch.bfloat16)
    files = [store.file(__file__, seed) for seed in range(count)]
    for seed, file in enumerate(files):
        store.write(file, torch.full((2,), seed, dtype=torch.bfloat16))
        os.utime(file, (seed, seed))
    return store, files


def test_the_oldest_go_first_and_a_short_file_is_distrusted(tmp_path):
    store, files = filled(tmp_path, 'a')
    assert store.make_room({files[0]}, 8, max_bytes=24) == 8
    files[2].write_bytes(b'\0')
    assert [store.claim(file) for file in files] == [True, False, False, True]
    assert store.load(files[3]).tolist() == [3, 3]


def test_nothing_is_deleted_for_what_cannot_fit(tmp_path):
    store, files = filled(tmp_path, 'a')
    assert store.make_room(set(), 200, max_bytes=40) == 40
    assert store.make_room(set(), 0, max_bytes=0) == 0
    assert all(map(store.claim, files))


def test_files_in_use_by_another_run_stay_until_it_is_killed(tmp_path):
    theirs, files = filled(tmp_path, 'a')
    ours = TensorStore(tmp_path, 'b', (2,), torch.bfloat16)
    script = (
        'import filelock, sys\n'
        'with filelock.FileLock(sys.argv[1]): print(flush=True); sys.stdin.read()'
    )
    command = [sys.executable, '-c', script, tmp_path / 'a-0.lease']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert ours.make_room(set(), 32, max_bytes=40) == 8
        assert all(map(theirs.claim, files))
        other.send_signal(signal.SIGKILL)
    assert ours.make_room(set(), 32, max_bytes=40) == 32
    assert len(list(tmp_path.iterdir())) == 1


def test_a_lease_ends_with_its_block(tmp_path):
    store, _ = filled(tmp_path, 'a')
    with store.lease():
        assert store.make_room(set(), 32, max_bytes=32) == 0
    assert store.make_room(set(), 32, max_bytes=32) == 32
    assert not list(tmp_path.iterdir())


def test_the_folder_is_private(tmp_path):
    TensorStore(tmp_path / 'new', 'a', (2,), torch.float32).make_room(set(), 0, 1)
    assert (tmp_path / 'new').stat().st_mode & 0o077 == 0
