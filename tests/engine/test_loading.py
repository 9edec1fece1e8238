import subprocess
import sys

import numpy as np
import pytest
import torch

from focus_mm.engine.loading import load_pretrained, load_trained
from focus_mm.errors import InputError


def test_a_checkpoint_embeds_its_reference_images_as_training_did(checkpoint, data_root):
    loaded = load_trained(checkpoint, 'cpu', amp=False)
    files = sorted(data_root.glob('photo/*/*.png'))
    views = torch.stack([loaded.view(file) for file in files])
    cosines = loaded.embed(views.numpy()) @ loaded.references.embeddings.T
    np.testing.assert_allclose(cosines.max(1), 1, atol=1e-5)
    names = [loaded.references.classes[label] for label in loaded.references.labels]
    assert [names[index] for index in cosines.argmax(1)] == [file.parent.name for file in files]


def test_the_fingerprint_follows_the_weights_and_the_arithmetic(tmp_path, checkpoint, tiny_weights):
    saved = torch.load(checkpoint)
    saved['state_dict']['backbone.layers.1.ln1.bias'] += 1
    torch.save(saved, tmp_path / 'other.pth')
    same, *others = (
        load_trained(checkpoint, amp=False),
        load_trained(checkpoint, amp=True),
        load_trained(tmp_path / 'other.pth', amp=False),
        load_pretrained(tiny_weights, amp=False),
    )
    assert same.fingerprint == load_trained(checkpoint, amp=False).fingerprint
    assert len({each.fingerprint for each in (same, *others)}) == 4


def test_a_checkpoint_imports_nothing(tmp_path, checkpoint, monkeypatch):
    (tmp_path / 'stranger.py').write_text('raise SystemExit')
    monkeypatch.syspath_prepend(tmp_path)
    saved = torch.load(checkpoint)
    saved['focus_mm']['model']['neck']['_scope_'] = 'stranger'
    torch.save(saved, tmp_path / 'file.pth')
    assert load_trained(tmp_path / 'file.pth').references.classes == ['blue', 'green']
    saved['focus_mm']['model']['neck']['type'] = 'stranger.Neck'
    torch.save(saved, tmp_path / 'file.pth')
    with pytest.raises(InputError, match=r"'stranger\.Neck'.*--import"):
        load_trained(tmp_path / 'file.pth')


def test_the_python_interface_imports_nothing_until_it_is_used():
    script = 'import sys, focus_mm.apis; sys.exit(bool({"torch", "mmengine"} & sys.modules.keys()))'
    assert subprocess.run([sys.executable, '-c', script]).returncode == 0
