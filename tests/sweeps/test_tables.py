import csv
import json

import pytest

from focus_mm.errors import InputError
from focus_mm.sweeps import load_sweep, plan_runs, write_report


@pytest.fixture
def planned(write_sweep, tmp_path):
    """Plan rows that differ in their margin, on two sources."""

    def plan(rows, **settings):
        for margin, row in enumerate(rows.values()):
            row['options'] = {'model.head.margin': margin}
        datasets = dict(Discs=dict(data_root='discs', sources=['a', 'b']))
        sweep = load_sweep(write_sweep(rows, datasets=datasets, scores=['all'], **settings))
        runs = plan_runs(sweep, tmp_path, tmp_path)
        return runs, lambda: write_report(sweep, runs, tmp_path).read_text()

    return plan


def finish(run, by_target, **meta):
    results = {target: dict(kmeans=dict(all=score)) for target, score in by_target.items()}
    counts = dict.fromkeys(by_target, 8)
    meta = dict(digest=run.source, split=dict(known=['x']), marks=[], num_images=counts) | meta
    run.test_dir.mkdir(parents=True, exist_ok=True)
    run.results_file.write_text(json.dumps(results | dict(meta=meta)))


def read_csv(folder):
    with (folder / 'discs.csv').open(newline='') as file:
        return list(csv.DictReader(file))


def test_pairs_are_averaged_within_a_seed_and_unfinished_seeds_are_left_out(planned, tmp_path):
    rows = dict(ours=dict(paper=dict(Discs=[43.36])), idle={}, begun={}, other=dict(config=None))
    runs, report = planned(rows, seeds=[0, 1, 2], protocols=['kmeans', 'native'])
    for run in runs:
        if run.row == 'ours' and (run.source, run.seed) != ('b', 2):
            shift = 4 * run.seed
            finish(
                run, dict(b=10 + shift, c=20 + shift) if run.source == 'a' else dict(c=60 + shift)
            )
        elif (run.row, run.source) == ('begun', 'b'):
            finish(run, dict(c=1))
    means, by_pair, native = report().split('Discs, protocol')[1:4]
    assert '(K given). Mean of 3 source-target pairs' in means
    assert '| Row | Seeds | Measured All | Paper All |' in means
    assert '| ours | 2 of 3 | 32.0 ± 2.0 | 43.36 |' in means
    assert '| idle | not run | - | - |' in means
    assert '| begun | unfinished | - | - |' in means
    assert '| other | not implemented | - | - |' in means
    assert '| a to b | 14.0 ± 2.3 | not run |' in by_pair
    assert '| ours | 2 of 3 | - |\n' in native
    first = read_csv(tmp_path)[0]
    assert [float(first[key]) for key in ('measured', 'standard_error', 'paper')] == [32, 2, 43.36]
    assert r'ours & 2 of 3 & 32.0 $\pm$ 2.0 & 43.36 \\' in (tmp_path / 'discs.tex').read_text()


@pytest.mark.parametrize(
    ('meta', 'what'),
    [
        (dict(digest='other'), 'scored images'),
        (dict(split=dict(known=['y'])), 'known classes'),
        (dict(marks=['filter domain']), 'marks'),
    ],
)
def test_a_table_refuses_to_mix_data(planned, tmp_path, meta, what):
    (first, _, second, _), report = planned(dict(one={}, two={}))
    finish(first, dict(b=1))
    finish(second, dict(b=2), **meta)
    with pytest.raises(InputError, match=f'differ in their {what}'):
        report()
    assert not list(tmp_path.glob('discs.csv'))


@pytest.mark.parametrize(
    ('mark', 'shown'), [('filter domain', False), ('extra training domains', True)]
)
def test_published_figures_stand_only_beside_the_published_data(planned, tmp_path, mark, shown):
    runs, report = planned(dict(ours=dict(paper=dict(Discs=[43.36]))))
    finish(runs[0], dict(b=1), marks=[mark])
    text = report()
    assert f'Marks: {mark}.' in text
    assert ('43.36' in text) == ('43.36' in (tmp_path / 'discs.csv').read_text()) == shown


def test_names_stay_text(planned, tmp_path):
    name = '=a_b | <i>\n*50%* & \\x{'
    _, report = planned({name: {}, '[b]': {}})
    assert r'| \=a_b \| \<i\> \*50%\* \& \\x{ | not run |' in report()
    latex = (tmp_path / 'discs.tex').read_text()
    assert (
        r'=a\_b \textbar{} \textless{}i\textgreater{} {*}50\%{*} \& \textbackslash{}x\{ &' in latex
    )
    assert '\n{[}b{]} &' in latex
    assert read_csv(tmp_path)[0]['row'] == f"'{name}"
