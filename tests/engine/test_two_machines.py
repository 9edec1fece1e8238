"""Two processes with a cache each, as on two machines."""

import torch

SCRIPT = """
import datetime, gc, os, pathlib, sys, time, torch
from focus_mm import apis
from focus_mm.evaluation import ClusteringMetric, domain_metric
from focus_mm.methods.cfsg import GranularityNeck, TimmBranches
from focus_mm.models.losses.distributed import join_batch_norms
from focus_mm.registry import RUNNERS
from focus_mm.errors import InputError
from focus_mm.utils.locks import sole_use
from focus_mm.utils.processes import from_all_processes, share_in_folder

gc.freeze()
rank, folder = int(sys.argv[1]), pathlib.Path(sys.argv[2])
os.environ['FOCUS_MM_CACHE'] = str(folder / f'cache{rank}')
os.environ['GLOO_SOCKET_IFNAME'] = 'lo0' if sys.platform == 'darwin' else 'lo'

def step(rank, size):
    torch.manual_seed(0)
    model = torch.nn.Sequential(TimmBranches('test_efficientnet', None), GranularityNeck(256, 1, 8))
    model.double()
    if size > 1:
        join_batch_norms(model)
    images, aims = torch.randn(4, 3, 64, 64).double(), torch.randn(4, 8).double()
    (model(images.chunk(size)[rank]).part * aims.chunk(size)[rank]).sum().backward()
    return next(model.parameters()).grad.contiguous(), dict(model.named_buffers())

joint = step(0, 1)
torch.distributed.init_process_group('gloo', f'file://{folder}/store', rank=rank, world_size=2)
gradient, statistics = step(rank, 2)
torch.distributed.all_reduce(gradient)
torch.testing.assert_close((gradient, statistics), joint)

assert list(share_in_folder(range(4), folder)) == [rank, rank + 2]

cfg = apis.load_config(folder / 'tiny.py', dict(launcher='pytorch'))
with sole_use(folder / ('work' if rank else 'elsewhere')):
    from_all_processes(None)
    try:
        apis.train(cfg)
        sys.exit('The work folder was taken, and yet it trained.')
    except InputError:
        pass
from_all_processes(None)

runner = RUNNERS.build(cfg)
torch.save(runner.train().module.state_dict(), folder / f'{rank}.pt')

# Scoring outlasts the patience of the job's own group.
def slow_score(self, *arguments, score=ClusteringMetric.score):
    time.sleep(2)
    return score(self, *arguments)

def collect_and_lose_patience(*arguments, collect=domain_metric.collect_results):
    results = collect(*arguments)
    torch.distributed.distributed_c10d._set_pg_timeout(datetime.timedelta(seconds=0.5))
    return results

ClusteringMetric.score, domain_metric.collect_results = slow_score, collect_and_lose_patience
assert 'clustering/night/kmeans/all' in runner.val_loop.run()
from_all_processes(None)
"""


def test_two_machines_train_from_their_own_caches_and_wait_for_the_scores(
    tmp_path, make_config, on_two_ranks
):
    options = {
        'train_dataloader.batch_size': 4,
        'train_dataloader.sampler.bank_size': 3,
        'val_evaluator.protocols': 'kmeans',
    }
    make_config(tmp_path / 'work', options).dump(tmp_path / 'tiny.py')
    on_two_ranks(SCRIPT, tmp_path)
    torch.testing.assert_close(
        *(torch.load(tmp_path / f'{rank}.pt') for rank in '01'), rtol=0, atol=0
    )
    assert [len(list(tmp_path.glob(f'cache{rank}/tokens/*.bin'))) for rank in '01'] == [16 * 3] * 2
