from pathlib import Path

import pytest

from focus_mm.sweeps import load_sweep, plan_runs
from focus_mm.sweeps.sweep import shipped_sweeps


@pytest.mark.parametrize('name', shipped_sweeps())
def test_each_row_of_a_shipped_sweep_is_a_config_of_its_own(name, tmp_path):
    sweep = load_sweep(name)
    title, dataset = next(iter(sweep.datasets.items()))
    sweep.datasets, dataset.sources = {title: dataset}, dataset.sources[:1]
    runs = plan_runs(sweep, tmp_path, tmp_path)
    assert {run.row for run in runs} == {name for name, row in sweep.rows.items() if row.config}
    assert len({run.test_dir for run in runs}) == len(runs)


@pytest.mark.parametrize(
    ('name', 'folder'),
    [
        ('cfsg_benchmarks', 'w/runs/fsdg_cub_paintings_photo_seed0_b86f6a2a44a6/test_b86f6a2a44a6'),
        ('cpu_methods', 'w/runs/simgcd_stanford_cars_real_seed0_569d69368cca/test_569d69368cca'),
    ],
)
def test_a_run_keeps_the_folder_that_release_0_2_gave_it(name, folder):
    runs = plan_runs(load_sweep(name), Path('data'), Path('w'))
    assert Path(folder) in [run.test_dir for run in runs]
