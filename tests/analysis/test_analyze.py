import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from focus_mm.analysis.observation import observe
from focus_mm.apis import train
from focus_mm.cli import main
from focus_mm.engine.config.completion import drop_validation
from focus_mm.engine.loading import load_trained
from focus_mm.visualization.pictures import with_attention, with_parts


@pytest.fixture(scope='module')
def root(tmp_path_factory, make_domain):
    root = make_domain(tmp_path_factory.mktemp('copies') / 'photo').parent
    flags = ['--backend', 'filter', '--source', 'photo', '--domains', 'sketch']
    main(['generate-domains', str(root), *flags])
    return root


@pytest.fixture(scope='module')
def config(root, make_config):
    def make(work_dir, neck='DCPDNeck'):
        data = dict(data_root=str(root), num_known=2, holdout=0.4)
        options = {f'train_dataloader.dataset.{key}': value for key, value in data.items()}
        options['model.neck.type'] = f'focus_mm.{neck}'
        cfg = make_config(work_dir, options, 'focus_vitb16_cars_real')
        drop_validation(cfg)
        return cfg

    return make


@pytest.fixture(scope='module')
def twins(tmp_path_factory, config):
    folder = tmp_path_factory.mktemp('twins')
    return [train(config(folder / neck, neck)) for neck in ('DCPDNeck', 'ClsNeck')]


def analyze(out, *arguments):
    main(['analyze', '--out', str(out), '--show-count', '1', *map(str, arguments)])
    return json.loads((out / 'analysis.json').read_text())


def test_checkpoints_are_set_side_by_side(tmp_path, twins, capsys):
    parts, plain = '$\\parts$', '_plain'
    results = analyze(tmp_path, *twins, '--names', parts, plain)
    figures = {'parts_001.png', 'entropy_sketch.png', 'tsne_sketch.png', 'losses.png'}
    assert {file.name for file in tmp_path.glob('*.png')} == figures

    counts = results['meta']['num_images']
    assert 0 < counts['photo'] == counts['sketch'] < 32
    assert [name for name, own in results['usage']['photo'].items() if 'pue' in own] == [parts]
    consistency = results['consistency']['photo > sketch']
    assert consistency[plain]['attention_kl'] > 0
    assert 'same_part' in consistency[parts].keys() - consistency[plain].keys()
    assert results['entropy'].keys() == {'sketch'}
    assert 0 <= results['entropy']['sketch'][plain]['auroc'] <= 100

    losses, flops = results['losses'][parts], results['flops'][parts]
    terms = [losses[f'loss_{term}'] for term in ('nce', 'supcon', 'ce', 'energy', 'entropy')]
    assert np.sum(terms, axis=0) == pytest.approx(losses['loss'], rel=1e-4)
    step = 8 * 2 * flops['frozen_per_view'] + flops['trained_per_step']
    assert flops['total'] == losses['iter'][-1] * step > results['flops'][plain]['total']

    assert 'Marks: filter domain, held-out originals.' in capsys.readouterr().out


def test_a_checkpoint_needs_no_work_folder_and_unpaired_domains_get_no_kl(
    tmp_path, checkpoint, data_root, capsys
):
    moved = shutil.copytree(data_root, tmp_path / 'moved')
    flags = ['--data-root', moved, '--targets', 'night', '--max-images', 4]
    alone = shutil.copy(checkpoint, tmp_path)
    results = analyze(tmp_path / 'out', alone, *flags)
    assert results['meta']['num_images'] == dict(night=4)
    assert results['meta']['marks'] == ['sampled']
    assert results['consistency'] == results['losses'] == {}
    printed = capsys.readouterr().out
    assert 'no training log' in printed
    assert 'add --paired' in printed
    assert 'photo > night' in analyze(tmp_path / 'out', alone, *flags, '--paired')['consistency']


def test_what_a_method_does_not_allow_is_named(tmp_path, make_config, capsys):
    cfg = make_config(tmp_path / 'cms', {'train_cfg.max_epochs': 1}, 'cms_vitb16_cars_real')
    drop_validation(cfg)
    results = analyze(tmp_path / 'out', train(cfg), '--targets', 'night', '--max-images', 2)
    assert results['flops'] == results['entropy'] == {}
    assert 'loss_mean_shift' in results['losses']['cms']
    printed = capsys.readouterr().out
    assert 'cms has no classifier' in printed
    assert 'cms cannot take a step outside its training' in printed


def test_observations_are_the_models_own_even_when_frozen_blocks_differ(twins, root):
    files = sorted(root.glob('photo/*/[0-4].png'))
    checkpoints = dict(first=twins[0], twin=twins[1], other=twins[0])
    subjects = {name: load_trained(each, amp=False) for name, each in checkpoints.items()}
    subjects['other'].model.backbone.pos_embed.data.normal_()
    together = observe(subjects, files)
    for name, each in subjects.items():
        np.testing.assert_array_equal(
            together[name].embedding, observe({0: each}, files)[0].embedding
        )

    seen, head = together['first'], subjects['first'].model.head
    loaded = load_trained(twins[0], amp=False)
    expected = loaded.embed(torch.stack([loaded.view(file) for file in files]))
    np.testing.assert_allclose(seen.embedding, expected, atol=1e-5)
    np.testing.assert_allclose(seen.attention.sum(1), 1, atol=1e-5)
    loaded.model.feature = 'z'
    z = loaded.embed(torch.stack([loaded.view(file) for file in files]))
    chances = head.classify(torch.from_numpy(z)).softmax(-1).detach().numpy()
    np.testing.assert_allclose(seen.entropy, -(chances * np.log(chances)).sum(1), atol=1e-4)


def test_a_patch_is_tinted_where_it_lies():
    grey = Image.new('RGB', (8, 8), 'grey')
    top_right = np.array([0, 1, 0, 0])
    parts = np.asarray(with_parts(grey, top_right))
    np.testing.assert_array_equal((parts != parts[0, 0]).any(-1)[::4, ::4].ravel(), top_right)
    brightness = np.asarray(with_attention(grey, top_right).convert('L'))
    assert brightness[0, 7] == brightness.max() > brightness[7, 0]


def test_bad_input_is_refused(tmp_path, twins, checkpoint, root, refusal):
    command = ['analyze', '--out', tmp_path, twins[0]]
    assert 'not found' in refusal(*command, tmp_path / 'nowhere/epoch_1.pth')
    assert 'a name of its own with --names' in refusal(*command, twins[0])
    assert 'analyse each checkpoint by itself' in refusal(*command, checkpoint)
    assert 'Point --data-root' in refusal(*command, '--data-root', tmp_path / 'nowhere')
    assert 'Choose a folder outside' in refusal(*command, '--out', root / 'photo/figures')
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize('trained', [True, False])
def test_show_dir_draws_each_image_in_each_domain(tmp_path, config, twins, trained):
    cfg = config(tmp_path / 'work')
    cfg.custom_hooks = [dict(type='focus_mm.TokenCacheHook')]
    cfg.test_evaluator.protocols = 'kmeans'
    cfg.dump(tmp_path / 'tiny.py')
    arguments = [tmp_path / 'tiny.py', *twins[:trained], '--show-dir', tmp_path / 'shown']
    main(['test', *map(str, arguments), '--show-count', '2'])
    first, second = sorted((tmp_path / 'shown').glob('[!.]*'))
    assert first.read_bytes() != second.read_bytes()
    # Two domains; the image and its attention, with parts if there is a neck.
    assert Image.open(first).size == (200 * (2 + trained), 500)
    assert (tmp_path / 'work/results.json').exists()


def test_show_dir_is_refused_for_another_model(tmp_path, refusal):
    options = ['--cfg-options', 'model.type=ImageClassifier']
    message = refusal('test', 'focus_vitb16_cars_real', '--show-dir', tmp_path, *options)
    assert 'Leave it out' in message
