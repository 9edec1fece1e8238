from focus_mm.utils.threads import map_ahead


def test_results_keep_their_order_and_the_input_is_read_only_a_little_ahead():
    items = iter(range(100))
    results = map_ahead(lambda item: 2 * item, items, ahead=4)
    assert [next(results) for _ in range(3)] == [0, 2, 4]
    assert next(items) == 7
