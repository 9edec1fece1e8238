import pytest
import timm
import torch
from safetensors.torch import save_file
from timm.models import VisionTransformer

from focus_mm.engine.fingerprints import frozen_fingerprint
from focus_mm.errors import InputError
from focus_mm.models.backbones import backbone_config
from focus_mm.registry import MODELS


def build(source, **overrides):
    return MODELS.build(backbone_config(str(source)) | overrides)


def assert_matches_timm(ours, theirs, size):
    images = torch.randn(2, 3, size, size)
    attention = []
    last = theirs.blocks[-1].attn
    last.fused_attn = False
    last.attn_drop.register_forward_hook(lambda _, inputs, output: attention.append(output))
    with torch.no_grad():
        expected, tokens = theirs.eval().forward_features(images), ours.eval()(images)
    torch.testing.assert_close(tokens.cls, expected[:, 0], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(tokens.patches, expected[:, 1:], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(tokens.attention, attention[0][:, :, 0, 1:], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ('name', 'size'),
    [
        ('vit_small_patch16_224.dino', 224),
        ('vit_small_patch16_224.dino', 64),
        ('vit_small_patch14_dinov2.lvd142m', 224),
    ],
)
def test_matches_timm_with_published_weights(name, size):
    try:
        theirs = timm.create_model(name, pretrained=True, img_size=size)
    except OSError:
        pytest.skip('the weights cannot be downloaded')
    assert_matches_timm(build(name, img_size=size), theirs, size)


@pytest.mark.parametrize('layer_scale', [None, 0.5])
@pytest.mark.parametrize('where', ['model.safetensors', 'weights.pth', ''])
def test_matches_timm_from_a_file_or_folder(tmp_path, layer_scale, where):
    theirs = VisionTransformer(32, 8, embed_dim=128, depth=3, num_heads=2, init_values=layer_scale)
    save_file(theirs.state_dict(), tmp_path / 'model.safetensors')
    torch.save(theirs.state_dict(), tmp_path / 'weights.pth')
    ours = build(tmp_path / where, img_size=32, trained_blocks=2)
    ours.init_weights()
    assert_matches_timm(ours, theirs, 32)


def test_only_the_last_block_trains(tiny_weights):
    backbone = build(tiny_weights, img_size=64, drop_path_rate=0.5).train()
    backbone(torch.randn(2, 3, 64, 64)).patches.square().sum().backward()
    trained = {name for name, weight in backbone.named_parameters() if weight.grad is not None}
    assert trained == {f'layers.1.{name}' for name, _ in backbone.layers[1].named_parameters()}
    assert [block.training for block in backbone.layers] == [False, True]


def test_a_new_backbone_has_the_frozen_fingerprint_of_a_loaded_one(tiny_weights):
    backbone = build(tiny_weights, img_size=64, drop_path_rate=0.5)
    assert frozen_fingerprint(backbone) == frozen_fingerprint(backbone.eval())


def test_class_token_alone_has_the_same_value_and_gradient(tiny_weights):
    backbone = build(tiny_weights, img_size=64)
    tokens = backbone.prefix(torch.randn(2, 3, 64, 64))
    weights = list(backbone.layers[1].parameters())
    results = []
    for with_patches in (True, False):
        cls = backbone.tail(tokens, with_patches).cls
        results.append((cls, torch.autograd.grad(cls[:, :5].sum(), weights)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_wrong_weights_are_named(tiny_weights, tmp_path):
    with pytest.raises(InputError, match=r'does not fit the backbone .*missing: layers\.2'):
        build(tiny_weights, arch='deit-tiny')
    (tmp_path / 'cut.pth').write_bytes(b'PK')
    with pytest.raises(InputError, match='Cannot load the weights'):
        build(tmp_path / 'cut.pth')
    with pytest.raises(InputError, match='neither a file, nor a timm name'):
        build('resnet51')
