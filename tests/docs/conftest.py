import pytest

from focus_mm.discovery import inferencer
from focus_mm.engine.config import files
from focus_mm.engine.config.completion import LOADERS
from focus_mm.models.backbones import backbone_config


@pytest.fixture
def in_miniature(tmp_path, monkeypatch, tiny_weights, tiny_encoder, tiny_clip):
    """Work in an empty folder, with tiny networks in place of those that would be downloaded."""
    read_config_file = files.read_config_file
    tiny_backbone = dict(backbone_config(tiny_weights), img_size=64)

    def read_shrunk(path):
        cfg = read_config_file(path)
        if cfg.get('model', {}).get('backbone', {}).get('type') == 'focus_mm.DiscoveryViT':
            cfg.model.backbone = tiny_backbone
        for loader in filter(None, map(cfg.get, LOADERS)):
            loader.num_workers = 0
        return cfg

    monkeypatch.setattr(files, 'read_config_file', read_shrunk)
    monkeypatch.setattr(inferencer, 'DEFAULT_ENCODERS', (tiny_encoder, tiny_clip))
    monkeypatch.setattr('focus_mm.discovery.vocabulary.default_vocabulary', lambda: ['cat', 'cup'])
    monkeypatch.chdir(tmp_path)
    return tmp_path
