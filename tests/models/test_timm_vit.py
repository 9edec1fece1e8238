import json

import pytest
import timm
import torch
from safetensors.torch import save_file

from focus_mm.errors import InputError
from focus_mm.models import CategoryDiscoverer, TimmViT
from focus_mm.models.backbones import backbone_config, swap_backbone
from focus_mm.registry import MODELS

SMALL = dict(embed_dim=32, depth=3, num_heads=2)
KINDS = dict(
    registers='vit_small_patch14_reg4_dinov2',
    attention_pool='vit_base_patch16_siglip_224',
    norm_first='vit_base_patch16_clip_224',
    average_pool='vit_medium_patch16_gap_256',
    distilled='deit_tiny_distilled_patch16_224',
    rotary='eva02_tiny_patch14_224',
    relative_positions='beit_base_patch16_224',
)


def build(kind, **settings):
    torch.manual_seed(0)
    backbone = TimmViT(KINDS[kind], None, img_size=64, model_args=SMALL, **settings)
    for weight in backbone.parameters():
        weight.data.normal_(std=0.3)
    return backbone.eval()


@pytest.mark.parametrize('trained_blocks', [1, 3])
@pytest.mark.parametrize('kind', KINDS)
def test_the_halves_give_timms_output_and_gradient(kind, trained_blocks):
    backbone, images = build(kind, trained_blocks=trained_blocks), torch.randn(3, 3, 64, 64)
    trained = [weight for weight in backbone.parameters() if weight.requires_grad]
    assert len(trained) == len(list(backbone.network.blocks[-1].parameters())) * trained_blocks
    tokens = backbone(images)
    results = [
        (pooled, torch.autograd.grad(pooled[:, :5].sum(), trained))
        for pooled in (tokens.cls, backbone.network(images))
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    assert (tokens.patches.shape, tokens.attention.shape) == ((3, 16, 32), (3, 2, 16))


@pytest.mark.parametrize('kind', ['registers', 'rotary', 'relative_positions'])
def test_the_attention_is_that_of_the_last_block(kind):
    backbone, images, seen = build(kind), torch.randn(2, 3, 64, 64), []
    ours = backbone(images).attention
    last = backbone.network.blocks[-1].attn
    last.fused_attn = False
    last.attn_drop.register_forward_hook(lambda _, inputs, output: seen.append(output))
    backbone.network(images)
    rows = seen[0][:, :, 0] if backbone.network.global_pool == 'token' else seen[0].mean(2)
    torch.testing.assert_close(ours, rows[..., -16:], atol=1e-5, rtol=1e-4)


def test_a_pools_attention_weighs_the_values_that_it_pools():
    backbone, pooled = build('attention_pool'), []
    pool = backbone.network.attn_pool
    pool.proj.register_forward_hook(lambda _, inputs, output: pooled.append(inputs[0]))
    tokens = backbone(torch.randn(2, 3, 64, 64))
    values = pool.kv(tokens.patches)[..., 32:].unflatten(-1, (2, 16))
    mixed = torch.einsum('bhn,bnhd->bhd', tokens.attention, values)
    torch.testing.assert_close(mixed.flatten(1), pooled[0][:, 0], atol=1e-4, rtol=1e-4)


def test_an_open_clip_folder_brings_its_tower_and_its_normalisation(tmp_path):
    tower = timm.create_model('test_vit3', num_classes=0)
    weights = {f'visual.trunk.{key}': value for key, value in tower.state_dict().items()}
    save_file(weights | {'logit_scale': torch.ones(1)}, tmp_path / 'open_clip_model.safetensors')
    stated = dict(
        model_cfg=dict(vision_cfg=dict(timm_model_name='test_vit3')),
        preprocess_cfg=dict(mean=[0.25] * 3, std=[0.5] * 3),
    )
    (tmp_path / 'open_clip_config.json').write_text(json.dumps(stated))
    model = CategoryDiscoverer(dict(backbone_config(str(tmp_path)), img_size=160)).eval()
    pixels = torch.randint(256, (2, 1, 3, 160, 160), dtype=torch.uint8)
    ours = model(**model.data_preprocessor(dict(inputs=pixels))).cls[:, 0]
    torch.testing.assert_close(ours, tower.eval()((pixels[:, 0] / 255 - 0.25) / 0.5))


def test_a_name_brings_timms_normalisation():
    model = CategoryDiscoverer(dict(backbone_config('test_vit.r160_in1k'), pretrained=None))
    assert model.data_preprocessor.normalisation == ([0.5] * 3, [0.5] * 3)


def test_swapping_keeps_the_settings_of_any_backbone():
    stated = dict(backbone_config('vit_base_patch14_dinov2.lvd142m'), img_size=98, drop_rate=0.1)
    assert swap_backbone(stated, 'test_vit') == dict(backbone_config('test_vit'), img_size=98)
    dino = 'vit_small_patch16_224.dino'
    assert swap_backbone(stated, dino) == dict(backbone_config(dino), img_size=98, drop_rate=0.1)


@pytest.mark.parametrize('name', ['test_resnet', 'test_efficientnet', 'xcit_nano_12_p16_224'])
def test_a_network_that_cannot_be_cut_gets_one_line(name):
    with pytest.raises(InputError, match='not one stack of attention blocks'):
        TimmViT(name, None, img_size=64)


@pytest.mark.parametrize(
    ('kind', 'cause'), [('registers', 'register tokens'), ('attention_pool', 'an attention pool')]
)
def test_weights_that_mmpretrains_vit_cannot_hold_are_told_apart(tmp_path, kind, cause):
    save_file(build(kind).network.state_dict(), file := tmp_path / 'model.safetensors')
    with pytest.raises(InputError, match=f'has {cause}.*TimmViT'):
        MODELS.build(dict(type='focus_mm.DiscoveryViT', arch='deit-tiny', pretrained=str(file)))


def test_a_stock_backbone_is_refused():
    with pytest.raises(InputError, match='ResNet has no frozen prefix'):
        CategoryDiscoverer(dict(type='mmpretrain.ResNet', depth=18))
