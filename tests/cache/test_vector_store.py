import os

import numpy as np
import pytest

from focus_mm.cache import vector_store
from focus_mm.cache.vector_store import VectorStore, keys_of


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv('FOCUS_MM_CACHE', str(tmp_path))


def put(store, numbers):
    store.write(keys_of(numbers), np.array(numbers, 'f4').repeat(100).reshape(-1, 100))


def get(store, numbers):
    found = store.read(keys_of(numbers))
    return sorted(
        (numbers[row], vector[0]) for pair in found for row, vector in zip(*pair, strict=True)
    )


def test_each_key_gets_its_own_vector_once():
    put(store := VectorStore('a'), list(range(600)))
    put(store, list(range(500, 1000)))
    put(VectorStore('b'), [1000])
    assert get(store, list(range(1001))[::-1]) == [(n, n) for n in range(1000)]


@pytest.mark.parametrize('place', [0, 100, 1000, -30])
def test_damage_is_a_miss_and_never_a_wrong_vector(tmp_path, place):
    put(store := VectorStore('a'), [1, 2, 3])
    (file,) = tmp_path.rglob('*.npz')
    content = bytearray(file.read_bytes())
    content[place] ^= 0xFF
    file.write_bytes(content)
    assert get(store, [1, 2, 3]) in ([], [(1, 1), (2, 2), (3, 3)])


def test_the_least_recently_used_go_first(monkeypatch):
    monkeypatch.setattr(vector_store, 'MAX_BYTES', 2000)
    put(store := VectorStore('a'), [1])
    put(store, [2])
    for file in vector_store._folder().iterdir():
        os.utime(file, (0, 0))
    get(store, [1])
    put(store, [3])
    assert get(store, [1, 2, 3]) == [(1, 1), (3, 3)]


def test_many_small_writes_leave_few_files_and_lose_nothing(tmp_path):
    store = VectorStore('a')
    for number in range(50):
        put(store, [number, number + 1])
    assert len(list(tmp_path.rglob('*.npz'))) <= vector_store.MOST_SMALL_FILES
    assert get(store, list(range(51))) == [(n, n) for n in range(51)]


def test_a_read_finds_the_files_that_another_run_joins_meanwhile():
    store, numbers = VectorStore('a'), range(vector_store.MOST_SMALL_FILES)
    for number in numbers:
        put(store, [number])
    reading = store.read(keys_of(numbers))
    first = next(reading)
    put(store, [100])
    assert sorted(row for rows, _ in (first, *reading) for row in rows) == list(numbers)
