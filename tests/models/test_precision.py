import pytest
import torch
from mmpretrain.models import VisionTransformer
from mmpretrain.structures import DataSample
from torch.nn.functional import cosine_similarity, scaled_dot_product_attention

from focus_mm.datasets.folders import find_images
from focus_mm.engine.loading import load_pretrained
from focus_mm.models.backbones import backbone, backbone_config, discovery_vit
from focus_mm.models.backbones.attention import attend
from focus_mm.registry import MODELS


def build(weights, **settings):
    torch.manual_seed(0)
    return MODELS.build(
        dict(
            type='focus_mm.CategoryDiscoverer',
            backbone=dict(backbone_config(weights), img_size=64),
            neck=dict(type='focus_mm.ClsNeck', hidden_channels=32, out_channels=16),
            head=dict(type='focus_mm.UFAHead', num_classes=2, num_outliers=0),
            **settings,
        )
    )


def test_attention_by_products_matches_the_fused_kernel():
    query, key, value = torch.randn(3, 2, 2, 9, 16)
    fast = attend(query.bfloat16(), key.bfloat16(), value.bfloat16())
    expected = scaled_dot_product_attention(query, key, value)
    torch.testing.assert_close(fast.float(), expected, atol=0.03, rtol=0.03)


@pytest.mark.parametrize('with_patches', [False, True])
@pytest.mark.parametrize('trained_blocks', [1, 2])
def test_values_and_gradients_are_those_of_mmpretrains_vit(
    monkeypatch, with_patches, trained_blocks
):
    monkeypatch.setattr(backbone, '_CPU_CHUNK', 40)
    arch = dict(embed_dims=32, num_layers=3, num_heads=4, feedforward_channels=64)
    settings = dict(arch=arch, img_size=32, patch_size=8, layer_scale_init_value=0.5)
    ours = discovery_vit.DiscoveryViT(trained_blocks=trained_blocks, **settings)
    for weight in ours.parameters():
        weight.data.normal_(std=0.3)
    theirs = VisionTransformer(**settings)
    theirs.load_state_dict(ours.state_dict())
    images, direction = torch.randn(5, 3, 32, 32), torch.randn(32)
    results = []
    for model, cls in (
        (ours, ours.tail(ours.prefix(images), with_patches).cls),
        (theirs, theirs(images)[0]),
    ):
        weights = list(model.layers[-trained_blocks:].parameters())
        results.append((cls, torch.autograd.grad((cls @ direction).sum(), weights)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_bfloat16_gives_fp32_losses_and_nearly_the_same_gradient(tiny_weights):
    images = torch.randn(8, 2, 3, 64, 64)
    samples = [DataSample().set_gt_label(index % 2) for index in range(8)]
    results = []
    for amp in (False, True):
        model = build(tiny_weights, amp=amp).train()
        loss, losses = model.parse_losses(model(images, samples, 'loss'))
        assert {value.dtype for value in losses.values()} == {torch.float32}
        trained = [weight for weight in model.backbone.parameters() if weight.requires_grad]
        results.append((loss, torch.cat([g.flatten() for g in torch.autograd.grad(loss, trained)])))
    (exact, exact_gradient), (fast, fast_gradient) = results
    assert fast.item() == pytest.approx(exact.item(), rel=0.01)
    assert 0.995 < cosine_similarity(exact_gradient, fast_gradient, 0) < 1


@pytest.mark.parametrize('is_native', [False, True])
def test_by_default_only_training_uses_bfloat16(tiny_weights, monkeypatch, is_native):
    monkeypatch.setattr(torch.cpu, '_is_avx512_bf16_supported', lambda: is_native)
    model = build(tiny_weights)
    assert (model.train().token_dtype == torch.bfloat16) == is_native
    assert model.eval().token_dtype == torch.float32


def test_the_default_embeddings_are_all_but_exact(shared_data):
    name, files = 'vit_small_patch16_224.dino', find_images(shared_data / 'pacs')[::1250]
    fast = load_pretrained(name, device='cpu')
    fast.speed_up(may_convert=True)
    views = torch.stack([fast.view(file) for file in files])
    assert (fast.embed(views) * load_pretrained(name, amp=False).embed(views)).sum(1).min() > 0.995


@pytest.mark.skipif(not torch.cuda.is_available(), reason='needs a GPU')
def test_a_gpu_augments_each_view_as_the_cpu_does(tiny_weights):
    settings = dict(augmentation='imagenet_dg_strong')
    preprocessor = build(tiny_weights, data_preprocessor=settings).data_preprocessor
    pixels = torch.randint(256, (64, 2, 3, 64, 64), dtype=torch.uint8)
    batch = dict(inputs=pixels, view_seeds=torch.arange(128).view(64, 2))
    on_cpu = preprocessor(batch, True)['inputs']
    on_gpu = preprocessor.cuda()(batch, True)['inputs'].cpu()
    # A pixel that rounding puts on the other side of solarise's threshold hardly moves.
    torch.testing.assert_close(on_gpu, on_cpu, atol=0.05, rtol=0)
