from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.digits import write_digits


def test_printed_digits_are_known_and_handwriting_has_all_ten(tmp_path):
    write_digits(tmp_path, printed_per_class=10)
    dataset = TriDomainDataset(tmp_path, 'printed', 'test')
    assert (dataset.classes.known, dataset.classes.novel) == (list('01234'), list('56789'))
    assert len(dataset) == 1797 + 5 * 10
