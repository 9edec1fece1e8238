import shutil

import pytest

from focus_mm import apis
from focus_mm.cli import main
from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.folders import scan_folder
from focus_mm.engine.checkpoints import list_checkpoints
from focus_mm.errors import InputError

QUICK = {'train_cfg.max_epochs': 1, 'val_evaluator.protocols': 'kmeans'}


def test_a_second_run_in_a_work_folder_is_refused(tmp_path, make_config, with_hook):
    def start_others(_):
        for command in (apis.train, apis.test):
            with pytest.raises(InputError, match='Another run is writing'):
                command(make_config(tmp_path, {'randomness.seed': 2}))

    apis.train(make_config(tmp_path, QUICK | with_hook(start_others)))
    assert list_checkpoints(tmp_path) == [tmp_path / 'epoch_1.pth']
    assert len(list(tmp_path.glob('*/*.log'))) == 1


@pytest.mark.parametrize('place', ['runs', 'photo/runs', '.', 'photo'])
def test_a_work_folder_among_the_data_is_no_domain_and_no_class(
    tmp_path, make_config, data_root, place
):
    root = shutil.copytree(data_root, tmp_path / 'data')
    options = QUICK | {'train_dataloader.dataset.data_root': str(root)}
    for _ in range(2):
        apis.train(make_config(root / place, options))
    assert list(root.glob(f'{place}/before_*/epoch_1.pth'))
    assert (
        TriDomainDataset(root, 'photo', 'test').metainfo
        == TriDomainDataset(data_root, 'photo', 'test').metainfo
    )


def test_figures_are_no_input_and_replace_only_their_own(
    tmp_path, checkpoint, make_domain, refusal
):
    images = scan_folder(make_domain(tmp_path / 'pictures', count=1)).images
    command = ['analyze', str(checkpoint), '--max-images', '4', '--show-count', '1', '--out']
    assert 'Choose a new folder' in refusal(*command, tmp_path / 'pictures')
    main([*command, str(out := tmp_path / 'pictures/figures')])
    (out / 'losses.png').write_text('mine')
    main([*command, str(out), '--max-images', '5'])
    assert [file.read_text() for file in out.glob('*_20*.png')] == ['mine']
    assert scan_folder(tmp_path).images == images
