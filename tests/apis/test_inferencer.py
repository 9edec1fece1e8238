import json
import shutil

import numpy as np
import pytest
import torch

from focus_mm import apis
from focus_mm.apis import DiscoveryInferencer
from focus_mm.apis.fine_tuning import plan_schedule
from focus_mm.evaluation import clustering_metric
from focus_mm.utils.errors import InputError


@pytest.mark.parametrize(('protocol', 'count'), [('discover', 4), ('discover_auto', None)])
def test_the_inferencer_and_the_metric_give_the_same_assignment(
    tmp_path, make_config, checkpoint, data_root, monkeypatch, protocol, count
):
    assignments, score = [], clustering_metric.score_clusters

    def spy(classes, clusters, is_known):
        assignments.append(clusters)
        return score(classes, clusters, is_known)

    monkeypatch.setattr(clustering_metric, 'score_clusters', spy)
    options = {'test_evaluator.protocols': protocol, 'train_dataloader.dataset.targets': 'night'}
    apis.test(make_config(tmp_path, options), checkpoint)
    inferencer = DiscoveryInferencer(pretrained=checkpoint, amp=False)
    result = inferencer(data_root / 'night', num_clusters=count)
    np.testing.assert_array_equal(result.clustering.labels, assignments[0])
    written = json.loads((tmp_path / 'results.json').read_text())
    assert written['night'][protocol]['num_clusters'] == len(result.clusters)


def test_a_checkpoint_alone_names_clusters_as_the_labelled_folder_does(
    tmp_path, checkpoint, data_root
):
    saved = torch.load(checkpoint)
    saved['focus_mm']['model']['backbone']['pretrained'] = 'no/such/file'
    torch.save(saved, tmp_path / 'alone.pth')
    inferencer = DiscoveryInferencer(pretrained=tmp_path / 'alone.pth', amp=False)
    result = inferencer(data_root / 'drawing', num_clusters=4)
    known = {(row['path'].split('/')[0], row['name']) for row in result if row['status'] == 'known'}
    assert known == {('blue', 'blue'), ('green', 'green')}
    assert list(result) == list(inferencer(data_root / 'drawing', data_root / 'photo', 4))


def test_a_list_of_files_gives_one_dict_an_image(tiny_weights, data_root):
    files = [data_root / 'night/red/1.png', data_root / 'night/blue/0.png']
    result = DiscoveryInferencer(tiny_weights)(files, num_clusters=1)
    assert [(row['path'], row['name']) for row in result] == [
        ('red/1.png', 'cluster_0'),
        ('blue/0.png', 'cluster_0'),
    ]


def test_only_new_or_changed_images_are_embedded_again(tmp_path, tiny_weights, data_root):
    folder = shutil.copytree(data_root / 'night', tmp_path / 'images')
    inferencer, batches = DiscoveryInferencer(tiny_weights), []
    inferencer.model.backbone.patch_embed.register_forward_hook(
        lambda _, inputs, output: batches.append(len(inputs[0]))
    )
    first = inferencer(folder, num_clusters=4)
    shutil.copy(folder / 'yellow/7.png', folder / 'blue/0.png')
    second = inferencer(folder, num_clusters=2)
    assert (sum(batches[:-1]), batches[-1]) == (32, 1)
    np.testing.assert_array_equal(second.embeddings[1:], first.embeddings[1:])
    np.testing.assert_allclose(second.embeddings[0], first.embeddings[-1], atol=1e-5)


@pytest.mark.parametrize(
    ('num_images', 'expected'),
    [(2, (2, 180)), (96, (16, 30)), (820, (128, 30)), (10**5, (128, 10))],
)
def test_the_schedule_suits_the_number_of_images(num_images, expected):
    assert plan_schedule(num_images) == expected


def test_a_cache_that_cannot_be_written_is_named(tmp_path, tiny_weights, data_root, monkeypatch):
    (tmp_path / 'file').touch()
    monkeypatch.setenv('FOCUS_MM_CACHE', str(tmp_path / 'file'))
    with pytest.raises(InputError, match='Set FOCUS_MM_CACHE'):
        DiscoveryInferencer(tiny_weights)(data_root / 'night')
