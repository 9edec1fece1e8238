"""What every backend shares, tested with the quick one."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from focus_mm.cli import main
from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.folders import find_images
from focus_mm.errors import InputError
from focus_mm.generation import Filters, Shard, generate_domains
from focus_mm.generation.backend import BadOutputError
from focus_mm.generation.destination import Destination
from focus_mm.generation.source import Source

BOTH = ['painting', 'sketch']


def command(root, *options):
    main(['generate-domains', str(root), '--backend', 'filter', *options])


class Spoiling(Filters):
    """Rejects the outputs of one class."""

    def __init__(self, class_name):
        self.class_name = class_name

    def load(self, domains):
        def reject():
            raise BadOutputError('is black')

        def restyle(sources):
            for copy in Filters().load(domains)(sources):
                spoilt = copy.relative_path.parts[0] == self.class_name
                yield copy._replace(render=reject) if spoilt else copy

        return restyle


def test_output_mirrors_the_source_and_marks_the_results(root):
    Image.new('RGB', (2000, 500)).save(root / 'real/red/0.bmp')
    assert generate_domains(root, BOTH).written == 10
    assert Image.open(root / 'sketch/blue/1.png').size == (48, 40)
    assert Image.open(root / 'painting/red/0.bmp.png').size == (1024, 256)
    assert TriDomainDataset(root, 'real', 'test').metainfo['marks'] == ['filter domain']


def test_a_rerun_does_what_is_missing_and_lists_the_unreadable(root):
    generate_domains(root, ['sketch'])
    (root / 'sketch/red/1.png').unlink()
    assert 'partial' in TriDomainDataset(root, 'real', 'test').metainfo['marks']
    (root / 'real/red/broken.jpg').touch()
    outcome = generate_domains(root, ['sketch'])
    assert (outcome.written, outcome.present) == (1, 3)
    assert ['broken.jpg' in reason for reason in outcome.unreadable] == [True]


def test_a_rerun_mends_what_a_kill_or_a_power_cut_left(root, files_in):
    generate_domains(root, ['sketch'])
    (root / 'sketch/.draft-notes.txt').write_text('mine')
    whole = files_in(root)
    (root / 'sketch/red/1.png').rename(root / 'sketch/red/.draft-0123456789abcdef.png')
    (root / 'sketch/blue/0.png').write_bytes(b'')
    assert generate_domains(root, ['sketch']).written == 2
    assert files_in(root) == whole


def test_a_write_survives_the_sweep_of_a_shard_that_starts(root, monkeypatch):
    output, replace = Destination(root / 'sketch', dict(backend='filter')), Path.replace

    def sweep_first(draft, target):
        monkeypatch.undo()
        output.sweep()
        assert not draft.exists()
        return replace(draft, target)

    output.save(Path('red/0.png'), Image.new('L', (4, 4)), '0')
    monkeypatch.setattr(Path, 'replace', sweep_first)
    output.save(Path('red/1.png'), Image.new('L', (4, 4)), '0')
    assert (root / 'sketch/red/1.png').exists()


def test_a_domain_of_version_0_1_is_continued(root):
    manifest = '{"format": 1, "backend": "filter", "source": "real", "max_side": 1024}'
    shutil.copytree(root / 'real/red', root / 'sketch/red')
    (root / 'sketch/domain.json').write_text(manifest)
    outcome = generate_domains(root, BOTH)
    assert (outcome.written, outcome.present) == (6, 2)
    assert json.loads((root / 'painting/domain.json').read_text()) == json.loads(manifest)


def test_a_domain_of_the_user_or_of_other_settings_is_left_alone(root, make_domain):
    make_domain(root / 'Sketch', ['blue'], count=1)
    with pytest.raises(InputError, match='not generated'):
        generate_domains(root, BOTH)
    assert not (root / 'painting').exists()
    generate_domains(root, ['painting'])
    with pytest.raises(InputError, match="other settings: source 'real', not 'Sketch'"):
        generate_domains(root, ['painting'], source='Sketch')


def test_other_settings_that_arrive_while_the_models_load_are_refused(root):
    class Overtaken(Filters):
        def load(self, domains):
            (root / 'sketch').mkdir()
            (root / 'sketch/domain.json').write_text('{"backend": "sdxl"}')
            return super().load(domains)

    with pytest.raises(InputError, match="backend 'sdxl', not 'filter'"):
        generate_domains(root, ['sketch'], backend=Overtaken())
    assert [path.name for path in (root / 'sketch').iterdir()] == ['domain.json']


def test_shards_that_run_at_once_make_the_whole(tmp_path, make_domain, files_in):
    for name in ('whole', 'parts'):
        make_domain(tmp_path / name / 'real')
    generate_domains(tmp_path / 'whole', BOTH)

    def run(index):
        return generate_domains(tmp_path / 'parts', BOTH, shard=Shard(index, 3)).written

    with ThreadPoolExecutor(3) as pool:
        written = list(pool.map(run, range(3)))
    assert sum(written) == 64
    assert min(written) > 0
    assert files_in(tmp_path / 'parts') == files_in(tmp_path / 'whole')


def test_machines_with_unequal_numbers_of_gpus_cover_each_image_once(monkeypatch):
    shards = []
    for machine, processes in enumerate([3, 2]):
        for rank in range(processes):
            for name, value in dict(LOCAL_RANK=rank, RANK=rank, WORLD_SIZE=processes).items():
                monkeypatch.setenv(name, str(value))
            shards.append(Shard(machine, 2).for_this_process())
    assert all(sum(Path(f'a/{n}.jpg') in shard for shard in shards) == 1 for n in range(100))


def test_reading_runs_ahead_of_a_slow_backend_but_not_far(tmp_path, make_domain, monkeypatch):
    make_domain(tmp_path / 'real', count=12)
    read, decode = [], Source.read
    monkeypatch.setattr(Source, 'read', lambda self, path: read.append(path) or decode(self, path))

    class Stalling(Filters):
        def load(self, domains):
            def restyle(sources):
                next(sources)
                time.sleep(0.2)
                raise KeyboardInterrupt

            return restyle

    with pytest.raises(KeyboardInterrupt):
        generate_domains(tmp_path, BOTH, backend=Stalling())
    assert 1 < len(read) < 48


def test_a_run_of_nothing_but_bad_outputs_stops_early_and_fixes_no_settings(tmp_path, make_domain):
    make_domain(tmp_path / 'real', ['red'], count=60)
    outcome = generate_domains(tmp_path, ['sketch'], backend=Spoiling('red'))
    assert len(outcome.rejected) == 16
    assert not (tmp_path / 'sketch').exists()
    with pytest.raises(
        InputError, match=r'No output is usable\. The sketch of red.0\.png is black'
    ):
        outcome.refuse_total_failure()

    make_domain(tmp_path / 'real', ['blue'], count=1)
    outcome = generate_domains(tmp_path, ['sketch'], backend=Spoiling('red'))
    assert (outcome.written, len(outcome.rejected)) == (1, 60)
    outcome.refuse_total_failure()


def test_the_command_shows_progress_and_says_what_it_made(root, capsys):
    (root / 'real/red/broken.jpg').touch()
    command(root, '--device', 'cpu')
    out, err = capsys.readouterr()
    assert 'Wrote 8 images; 0 were there already.\nSkipped: Cannot read' in out
    assert 'cannot be compared' in out
    assert '10/10 [' in err


def test_a_preview_spans_the_classes_and_writes_no_domain(root, capsys):
    (root / 'real/blue/1.png').write_bytes(b'')
    command(root, '--preview', '9')
    assert sorted(path.name for path in root.iterdir()) == ['domains_preview.png', 'real']
    assert Image.open(root / 'domains_preview.png').size == (3 * 326, 3 * 346)
    assert '1.png' in capsys.readouterr().out
    command(root, '--preview', '2')
    sheet = Image.open(root / 'domains_preview.png')
    first, second = sheet.getpixel((24, 40)), sheet.getpixel((24, 346 + 40))
    assert first[2] > first[0]
    assert second[0] > second[2]


def test_a_preview_replaces_only_a_preview_and_is_no_input(root):
    Image.new('L', (4, 4)).save(root / 'domains_preview.png')
    for _ in range(2):
        command(root, '--preview', '1')
    assert Image.open(root / 'domains_preview.png').size == (4, 4)
    assert len(list(root.glob('*.png'))) == 2
    assert [file.name for file in find_images(root) if file.parent == root] == [
        'domains_preview.png'
    ]


def test_a_folder_that_cannot_be_written_is_refused_before_the_models_load(root):
    class Slow(Filters):
        def load(self, domains):
            pytest.fail('The models were loaded.')

    (root / 'sketch').symlink_to(root / 'unmounted/sketch')
    with pytest.raises(InputError, match=r'Cannot write to .*sketch'):
        generate_domains(root, ['sketch'], backend=Slow())


@pytest.mark.parametrize(
    ('options', 'cause'),
    [
        (['--domains', 'ink'], "Unknown domain 'ink'. Choose from: painting, sketch"),
        (['--domains', '../sketch'], 'cannot name a folder'),
        (['--domains', 'sketch', 'Sketch'], 'names the source or another domain'),
        (['--domains', 'aux'], 'cannot name a folder'),
        (['--domains', 'real'], 'names the source or another domain'),
        (['--source', 'photo'], "Unknown domain 'photo'"),
        (['--source', '.'], 'a folder under the data root'),
        (['--shard', '2/2'], 'I runs from 0 to N - 1'),
        (['--shard', '1'], 'Write I/N'),
        (['--preview', '0'], '1 or more'),
        (['--steps', '4', '--offload'], 'has no --steps, --offload'),
    ],
)
def test_bad_options_name_their_cause(root, refusal, options, cause):
    assert cause in refusal('generate-domains', root, '--backend', 'filter', *options)
    assert [path.name for path in root.iterdir()] == ['real']


@pytest.mark.parametrize('options', [[], ['--preview', '2']])
def test_a_source_without_a_readable_image_fails(root, refusal, options):
    for path in root.rglob('*.png'):
        path.write_text('not an image')
    assert 'No source image' in refusal('generate-domains', root, '--backend', 'filter', *options)
