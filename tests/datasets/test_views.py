import numpy as np
import pytest
import torch
from PIL import Image

from focus_mm.datasets.views import CenterView, RandomCropViews, RandomViews, ViewsWithOutliers


def test_center_view_cuts_the_middle_in_rgb(tmp_path):
    image = Image.new('RGB', (300, 100), 'blue')
    image.paste('red', (100, 0, 200, 100))
    image.save(tmp_path / 'wide.png')
    views = CenterView(size=32)(dict(img_path=tmp_path / 'wide.png'))['inputs']
    assert views.shape == (1, 3, 32, 32)
    assert views[0].flatten(1).unique(dim=1).flatten().tolist() == [255, 0, 0]


@pytest.mark.parametrize('size', [(1, 1), (500, 3), (60, 80)])
def test_random_views_follow_their_seeds_at_any_image_size(tmp_path, size):
    Image.effect_noise(size, 60).save(tmp_path / 'a.png')
    views = RandomViews(size=16)(dict(img_path=tmp_path / 'a.png', view_seeds=[1, 2, 1]))['inputs']
    assert views[0].equal(views[2])
    assert views[0].equal(views[1]) == (size == (1, 1))


def test_a_random_crop_keeps_the_scale_and_reaches_every_place(tmp_path):
    rows, columns = np.indices((8, 10), dtype=np.uint8)
    Image.fromarray(np.dstack([rows, columns, rows])).save(tmp_path / 'grid.png')
    record = dict(img_path=tmp_path / 'grid.png', view_seeds=list(range(200)))
    views = RandomCropViews(size=7)(record)['inputs'].long()
    corners = {tuple(view[:2].amin((1, 2)).tolist()) for view in views}
    assert corners == {(top, left) for top in range(2) for left in range(4)}
    assert views[:, 1].diff().unique().tolist() == [-1, 1]


def test_outliers_follow_the_seed_and_leave_the_views_alone(tmp_path, data_root):
    for grey in (10, 20):
        Image.new('RGB', (20, 20), (grey,) * 3).save(tmp_path / f'{grey}.png')
    transform = ViewsWithOutliers(size=16, folder=str(tmp_path))
    for seed, grey in enumerate((10, 20)):
        record = dict(img_path=data_root / 'photo/blue/0.png', view_seeds=[seed, 9])
        item = transform(record)
        assert item['outliers'].unique().tolist() == [grey]
        assert torch.equal(item['inputs'], RandomViews(size=16)(record)['inputs'])
