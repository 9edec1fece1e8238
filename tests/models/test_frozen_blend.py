import pytest
import torch
from torch.nn.functional import cosine_similarity, normalize

from focus_mm.engine.loading import load_pretrained, load_trained
from focus_mm.errors import InputError
from focus_mm.models.frozen_blend import FrozenBlend, nearest_neighbour_error


def test_the_cosine_of_joined_vectors_is_the_weighted_mean():
    trained, frozen = torch.randn(2, 5), 9 * torch.randn(2, 3)
    first, second = FrozenBlend([], 0.3)(trained, frozen)
    expected = 0.3 * cosine_similarity(*trained, 0) + 0.7 * cosine_similarity(*frozen, 0)
    torch.testing.assert_close(first @ second, expected)


def test_error_matches_a_full_matrix_and_ignores_lone_images():
    torch.manual_seed(0)
    points, labels = normalize(torch.randn(1500, 4).double()), torch.randint(3, (1500,))
    labels[0] = 7
    nearest = (points @ points.T).fill_diagonal_(-2).argmax(1)
    expected = (labels[nearest] != labels)[1:].float().mean()
    torch.testing.assert_close(nearest_neighbour_error(points, labels), expected)


@pytest.mark.parametrize(('mixed_pairs', 'share'), [(0, 0), (2, 0), (7, 0.5), (20, 1)])
def test_the_share_grows_with_the_frozen_error(mixed_pairs, share):
    labels = torch.zeros(40, dtype=torch.long)
    labels[: 2 * mixed_pairs : 2] = 1
    blend = FrozenBlend([])
    blend.calibrate(torch.eye(20).repeat_interleave(2, dim=0), labels)
    assert blend.trained_share == pytest.approx(share, abs=1e-6)


def test_on_an_easy_source_the_recipe_gives_the_frozen_features(
    checkpoint, make_config, data_root, tmp_path
):
    make_config(tmp_path).dump(tmp_path / 'tiny.py')
    trained = load_trained(checkpoint)
    views = torch.stack([trained.view(file) for file in data_root.glob('night/*/*.png')])
    frozen = load_pretrained(str(tmp_path / 'tiny.py')).embed(views)
    assert (trained.embed(views) == frozen).all()
    trained.model.blend.fixed_share = 1
    assert abs(trained.embed(views) - frozen).max() > 1e-4


@pytest.mark.parametrize('share', [1.5, 'half'])
def test_an_impossible_share_is_refused(share):
    with pytest.raises(InputError, match='trained_share'):
        FrozenBlend([], share)
