import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from mmpretrain.datasets import categories
from PIL import Image

from focus_mm.datasets import Draw, RandomViews, TriDomainDataset, ViewSampler, readable
from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.datasets.class_names import name_key
from focus_mm.datasets.preparation.listing import prepared_folder
from focus_mm.errors import InputError

CARS = load_benchmark('stanford_cars').classes


def records(dataset, references=False):
    every = map(dataset.get_data_info, range(len(dataset)))
    return [record for record in every if record['is_reference'] == references]


def labels_by_folder(dataset):
    return {Path(row['img_path']).parent.name: row['gt_label'] for row in records(dataset)}


@pytest.fixture
def cars(tmp_path, make_domain):
    for domain in ('real', 'sketch'):
        make_domain(
            tmp_path / domain, [prepared_folder(CARS[i]) for i in (1, 3, 5, 100, 173)], count=1
        )
    return dict(data_root=tmp_path, source='real', benchmark='stanford_cars')


@pytest.mark.parametrize(
    ('name', 'total', 'known', 'theirs'),
    [
        ('cub', 200, 100, categories.CUB_CATEGORIES),
        ('stanford_cars', 196, 98, categories.STANFORDCARS_CATEGORIES),
        ('fgvc_aircraft', 100, 50, categories.FGVCAIRCRAFT_CATEGORIES),
    ],
)
def test_fine_grained_lists_match_mmpretrain(name, total, known, theirs):
    benchmark = load_benchmark(name)
    assert benchmark.classes == list(theirs)
    assert len({name_key(prepared_folder(each)) for each in benchmark.classes}) == total
    assert len(benchmark.known_indices('first')) == len(benchmark.known_indices('ssb')) == known


def test_cub_folders_match_with_their_numbers():
    for number, name in enumerate(load_benchmark('cub').classes, 1):
        assert name_key(f'{number:03}.{name}') == name_key(name)


def test_training_has_known_classes_and_testing_has_all(data_root):
    training = TriDomainDataset(data_root, 'photo')
    testing = TriDomainDataset(data_root, 'photo', 'test', references_per_class=3)
    assert labels_by_folder(training) == dict(blue=0, green=1)
    assert labels_by_folder(testing) == dict(blue=0, green=1, red=2, yellow=3)
    assert [row['domain'] for row in records(testing)] == ['drawing'] * 32 + ['night'] * 32
    assert [row['domain'] for row in records(testing, references=True)] == ['photo'] * 6
    assert testing.metainfo['marks'] == []


def test_a_subset_keeps_the_benchmark_order_and_is_marked(cars):
    dataset = TriDomainDataset(**cars, split='test')
    assert dataset.classes.known == [CARS[1], CARS[3], CARS[5]]
    assert dataset.classes.novel == [CARS[100], 'Ram C/V Cargo Van Minivan 2012']
    assert dataset.metainfo['marks'] == ['partial']
    assert dataset.missing_targets == ['painting']


@pytest.mark.parametrize(
    ('options', 'known', 'novel'),
    [
        (dict(classes=6, num_known=2), [1, 3], [5]),
        (dict(classes=[CARS[100], CARS[3]]), [3], [100]),
        (dict(classes=[CARS[100], CARS[3]], num_known=1), [100], [3]),
        (dict(classes=101, class_split='ssb'), [1, 100], [3, 5]),
    ],
)
def test_classes_and_num_known_override_the_benchmark(cars, options, known, novel):
    split = TriDomainDataset(**cars, **options).classes
    assert (split.known, split.novel) == ([CARS[i] for i in known], [CARS[i] for i in novel])


def test_classes_match_across_spellings(tmp_path, make_domain):
    make_domain(tmp_path / 'a', ['Red Fox', '.ipynb_checkpoints'], count=1)
    make_domain(tmp_path / 'b', ['badger', 'red_fox'], count=1)
    assert labels_by_folder(TriDomainDataset(tmp_path, 'a', 'test')) == dict(red_fox=0, badger=1)
    make_domain(tmp_path / 'b', ['red-fox'], count=1)
    with pytest.raises(InputError, match="could mean 'red-fox' or 'red_fox'"):
        TriDomainDataset(tmp_path, 'a', 'test')


def test_what_cannot_be_used_is_listed_and_tried_again(tmp_path, make_domain, monkeypatch):
    make_domain(tmp_path / '2023', count=2)
    broken = [tmp_path / '2023' / name for name in ('blue/0.png', 'red/0.png', 'red/1.png')]
    loose = shutil.copy(broken[0], tmp_path / '2023/loose.png')
    for file in broken:
        file.write_text('no image')
    dataset = TriDomainDataset(tmp_path, 2023)
    assert dataset.skipped.keys() == {*broken, loose}
    assert (dataset.classes.known, len(dataset)) == (['blue', 'green', 'yellow'], 5)

    tried, read = [], readable.read_image
    monkeypatch.setattr(readable, 'read_image', lambda file, **_: tried.append(file) or read(file))
    assert TriDomainDataset(tmp_path, 2023).skipped == dataset.skipped
    assert sorted(tried) == broken
    shutil.copy(loose, broken[1])
    assert len(TriDomainDataset(tmp_path, 2023)) == 6


def test_spellings_that_stand_side_by_side_are_classes_of_their_own(tmp_path, make_domain):
    make_domain(tmp_path / 'a', ['B', 'a b', 'a_b'], count=1)
    make_domain(tmp_path / 'b', ['B-', 'a_b', 'b'], count=1)
    labels = labels_by_folder(TriDomainDataset(tmp_path, 'a', 'test'))
    assert labels == {'b': 0, 'a_b': 2, 'B-': 3}


def test_the_deep_images_of_a_domain_share_one_scale(tmp_path):
    for domain, top in (('a', 4095), ('b', 1023)):
        for name, share in (('bright', 1), ('dim', 0.25)):
            (tmp_path / domain / name).mkdir(parents=True)
            ramp = np.tile(np.linspace(0, share * top, 32), (32, 1)).astype(np.uint16)
            Image.fromarray(ramp).save(tmp_path / domain / name / '0.png')
    pipeline = [dict(type='focus_mm.CenterView', size=32, crop=1)]
    for split, expected in (('train', [255, 64]), ('test', [255, 64, 255, 64])):
        dataset = TriDomainDataset(tmp_path, 'a', split, pipeline=pipeline)
        assert [int(dataset[index]['inputs'].max()) for index in range(len(dataset))] == expected


def test_no_copy_of_a_training_image_is_scored_with_holdout(tmp_path, make_domain):
    make_domain(tmp_path / 'real', count=40)
    shutil.copytree(tmp_path / 'real', tmp_path / 'sketch')
    for path in list((tmp_path / 'sketch').rglob('*.png')):
        path.rename(path.with_suffix('.jpg'))
    settings = dict(data_root=tmp_path, source='real', holdout=0.3)
    testing = TriDomainDataset(**settings, split='test')

    def originals(rows):
        return {(row['gt_label'], Path(row['img_path']).stem) for row in rows}

    trained, scored = originals(records(TriDomainDataset(**settings))), originals(records(testing))
    assert len(trained | scored) == len(trained) + len(scored) == 160
    assert 35 < len(scored) < 61
    assert originals(records(testing, references=True)) <= trained
    assert testing.metainfo['marks'] == ['held-out originals']


@pytest.fixture
def restyled(tmp_path, make_domain):
    """Real, and three copies of it that say that they were generated."""
    make_domain(tmp_path / 'real', count=10)
    for name in ('ink', 'oil', 'wax'):
        shutil.copytree(tmp_path / 'real', tmp_path / name)
        (tmp_path / name / 'domain.json').write_text(json.dumps(dict(source='real')))
    return dict(data_root=tmp_path, source='real', num_known=2)


def test_extra_domains_add_known_classes_to_training_and_change_nothing_in_testing(restyled):
    settings = restyled | dict(holdout=0.3)
    plain = TriDomainDataset(**settings)
    training = TriDomainDataset(**settings, extra_domains=['Oil', 'ink', 'oil'])
    assert training.metainfo['extra_domains'] == ['ink', 'oil']
    assert [(row['domain'], row['original'], row['gt_label']) for row in records(training)] == [
        (domain, row['original'], row['gt_label'])
        for domain in ('real', 'ink', 'oil')
        for row in records(plain)
    ]
    seeds = [training.view_seeds(row, [0])[0] for row in records(training)]
    assert len(set(seeds)) == len(seeds)

    testing = TriDomainDataset(**settings, split='test', extra_domains=['oil', 'ink'])
    same = TriDomainDataset(**settings, split='test', targets='wax')
    assert records(testing) == records(same)
    assert records(testing, references=True) == records(same, references=True)
    trained = {row['original'] for row in records(training)}
    assert trained.isdisjoint(row['original'] for row in records(testing))
    assert testing.metainfo['marks'] == ['extra training domains', 'held-out originals']


@pytest.mark.parametrize(
    ('manifest', 'mark'),
    [(dict(backend='filter'), 'filter domain'), (dict(preset='lcm'), 'few-step domain')],
)
def test_an_extra_domain_marks_the_results_by_its_making_and_its_gaps(restyled, manifest, mark):
    (restyled['data_root'] / 'oil/domain.json').write_text(
        json.dumps(manifest | dict(source='real'))
    )
    (restyled['data_root'] / 'oil/blue/0.png').unlink()
    dataset = TriDomainDataset(**restyled, split='test', extra_domains='oil')
    assert dataset.metainfo['marks'] == ['partial', mark, 'extra training domains']


def test_an_extra_domain_must_restyle_the_source_and_hold_its_classes(restyled, make_domain):
    root = restyled['data_root']
    make_domain(root / 'cartoon', count=1)
    with pytest.raises(InputError, match=r'oil was generated from real.*--source cartoon'):
        TriDomainDataset(root, 'cartoon', extra_domains='oil')
    assert len(TriDomainDataset(root, 'ink', extra_domains='oil')) == 80
    shutil.rmtree(root / 'oil/green')
    with pytest.raises(InputError, match=r"'green' has no training image in .*oil"):
        TriDomainDataset(**restyled, extra_domains='oil')


def test_the_digest_follows_the_scored_images_and_not_their_place(data_root, tmp_path):
    def digest(root):
        return TriDomainDataset(root, 'photo', 'test').metainfo['digest']

    copy = shutil.copytree(data_root, tmp_path / 'copy')
    assert digest(copy) == digest(data_root)
    (copy / 'night/red/0.png').unlink()
    assert digest(copy) != digest(data_root)


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        (dict(data_root='nowhere'), 'nowhere not found.*prepare-data stanford_cars'),
        (dict(source='rael'), "Unknown domain 'rael'.*real, sketch"),
        (dict(targets='scetch'), "Unknown domain 'scetch'"),
        (dict(targets='painting'), 'painting not found.*generate-domains'),
        (dict(targets='real'), 'both source and target'),
        (dict(extra_domains='sketch'), 'both an extra training domain and a target'),
        (dict(extra_domains='Sketch', targets='sketch', holdout=0.1), 'both an extra'),
        (dict(extra_domains='Real'), 'is the source already'),
        (dict(extra_domains='painting'), 'painting not found.*generate-domains'),
        (dict(classes=[CARS[100]]), 'No known class'),
        (dict(classes=[CARS[1], 'Batmobile']), "No domain has a folder for the class 'Batmobile'"),
        (dict(num_known=9), 'num_known is 9, but 5'),
        (dict(benchmark='cub'), 'is not a class of cub'),
        (dict(benchmark='cars'), "Unknown benchmark 'cars'"),
        (dict(holdout=0.999), 'no training image.*lower holdout'),
    ],
)
def test_bad_settings_name_their_cause(cars, options, message):
    with pytest.raises(InputError, match=message):
        TriDomainDataset(**cars | options, split='test')


def test_an_item_has_explicit_views(data_root):
    item = TriDomainDataset(data_root, 'photo', pipeline=[RandomViews(16)])[Draw(9, (0, 1))]
    assert item['inputs'].shape == (2, 3, 16, 16)
    assert not item['inputs'][0].equal(item['inputs'][1])
    assert (item['data_samples'].gt_label.item(), item['data_samples'].sample_idx) == (1, 9)


@pytest.mark.parametrize(('bank_size', 'distinct'), [(None, 40), (3, 3)])
def test_views_are_new_each_epoch_unless_there_is_a_bank(bank_size, distinct):
    sampler, views = ViewSampler(range(5), bank_size=bank_size, seed=0), set()
    for epoch in range(20):
        sampler.set_epoch(epoch)
        draws = list(sampler)
        assert draws == list(sampler)
        assert sorted(draw.image for draw in draws) == list(range(5))
        assert all(len(set(draw.views)) == 2 for draw in draws)
        views.update(dict(draws)[0])
    assert len(views) == distinct


def test_real_pacs_is_whole(shared_data):
    dataset = TriDomainDataset(shared_data / 'pacs', 'photo', 'test', benchmark='pacs')
    assert dataset.classes.known == ['dog', 'elephant', 'giraffe', 'guitar']
    assert len(records(dataset)) == 9991 - 1670
    assert dataset.metainfo['marks'] == []
