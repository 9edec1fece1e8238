import math

import pytest
import torch
from mmpretrain.structures import DataSample
from torch.nn.functional import cross_entropy, normalize, one_hot

from focus_mm.apis import train
from focus_mm.errors import InputError
from focus_mm.methods.regularisers import VAT, CutMix, ManifoldMixUp, MixUp, OutlierExposure
from focus_mm.registry import MODELS

LABELS = torch.tensor([0, 1, 2, 3])
SAMPLES = [DataSample().set_gt_label(label) for label in LABELS.tolist()]


@pytest.mark.parametrize('regulariser', [MixUp(), CutMix()])
@pytest.mark.parametrize('seed', range(4))
def test_labels_are_mixed_as_the_images_are(regulariser, seed):
    torch.manual_seed(seed)
    # Each image fills the channel of its class, so a mixture's channel means are its true label.
    images = one_hot(LABELS).float()[..., None, None].repeat(1, 1, 9, 7)
    logits, seen = torch.randn(4, 4), []
    loss = regulariser.loss(images, lambda mixed: seen.append(mixed) or logits, SAMPLES)
    torch.testing.assert_close(loss, cross_entropy(logits, seen[0].mean((2, 3))))
    assert (set(seen[0].unique().tolist()) == {0, 1}) == isinstance(regulariser, CutMix)


def test_manifold_mixup_changes_its_layer():
    torch.manual_seed(0)
    assert {ManifoldMixUp().choose_space() for _ in range(20)} == {'tokens', 'z'}


def test_vat_finds_the_direction_that_matters_in_spite_of_noise():
    torch.manual_seed(0)
    points, seen = torch.randn(4, 50), []

    def classify(points):
        seen.append(points.detach())
        return torch.stack([points[:, 7], torch.randn(4)], dim=1)

    assert VAT(radius=0.1).loss(points, classify, SAMPLES) > 0
    expected = 0.1 * points.norm(dim=1, keepdim=True) * one_hot(torch.tensor(7), 50)
    torch.testing.assert_close((seen[-1] - points).abs(), expected)
    assert VAT(radius=0).loss(points, classify, SAMPLES) == 0


def test_outlier_exposure_is_least_at_a_uniform_prediction():
    samples = [DataSample(outliers=torch.tensor([[2.0, 0, 0]]))]
    loss = OutlierExposure().loss(torch.zeros(1, 3), lambda logits: logits, samples)
    assert loss.item() == pytest.approx(math.log(math.e**2 + 2) - 2 / 3)
    with pytest.raises(InputError, match='ViewsWithOutliers'):
        OutlierExposure().loss(torch.zeros(1, 3), normalize, SAMPLES)


@pytest.mark.parametrize('space', ['pixels', 'tokens', 'z'])
@pytest.mark.parametrize('name', ['MixUp', 'VAT'])
def test_the_loss_reaches_the_trained_block(make_config, tmp_path, name, space):
    settings = make_config(tmp_path).model
    settings.head.num_classes = 4
    settings.regulariser = dict(type=f'focus_mm.{name}', space=space)
    model = MODELS.build(settings).train()
    model(torch.randn(4, 2, 3, 64, 64), SAMPLES, mode='loss')['loss_regulariser'].backward()
    gradient = model.backbone.tail_blocks[0].attn.qkv.weight.grad
    assert gradient.isfinite().all()
    assert gradient.any()


def test_outliers_come_from_a_folder_and_refuse_a_bank(make_config, make_domain, tmp_path):
    options = {
        'model.regulariser': dict(type='focus_mm.OutlierExposure'),
        'train_dataloader.dataset.pipeline': [
            dict(type='focus_mm.ViewsWithOutliers', folder=str(tmp_path / 'outliers'))
        ],
        'train_cfg.max_epochs': 1,
    }
    with pytest.raises(InputError, match='No outlier images in'):
        train(make_config(tmp_path / 'run', options))
    make_domain(tmp_path / 'outliers', ['red'], background='black')
    assert train(make_config(tmp_path / 'run', options)).name == 'epoch_1.pth'
    with pytest.raises(InputError, match='bank_size=None'):
        train(make_config(tmp_path / 'bank', options | {'train_dataloader.sampler.bank_size': 2}))
