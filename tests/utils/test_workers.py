import os

from focus_mm.utils.workers import map_ahead, map_ahead_in_processes


def test_results_keep_their_order_and_the_input_is_read_only_a_little_ahead():
    items = iter(range(100))
    results = map_ahead(lambda item: 2 * item, items, ahead=4)
    assert [next(results) for _ in range(3)] == [0, 2, 4]
    assert next(items) == 7


def test_other_processes_keep_the_order_too():
    def work(item):
        return 2 * item, os.getpid()

    doubles, workers = zip(*map_ahead_in_processes(work, range(1000), ahead=8), strict=True)
    assert doubles == tuple(range(0, 2000, 2))
    assert os.getpid() not in workers
