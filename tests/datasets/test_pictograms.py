from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.pictograms import KNOWN, NOVEL, write_pictograms


def test_the_demo_has_known_classes_in_print_and_all_classes_in_sketches(tmp_path):
    write_pictograms(tmp_path, count=2)
    dataset = TriDomainDataset(tmp_path, 'printed', 'test')
    assert (dataset.classes.known, dataset.classes.novel) == (list(KNOWN), list(NOVEL))
    assert len({file.read_bytes() for file in tmp_path.rglob('*.png')}) == 2 * (5 + 10)
