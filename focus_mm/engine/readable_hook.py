"""Find a broken validation image before training, and not after it."""

from mmengine.hooks import Hook
from mmengine.runner import Runner
from tqdm import tqdm

from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.images import read_image
from focus_mm.registry import HOOKS
from focus_mm.utils.threads import map_ahead


@HOOKS.register_module()
class ReadableTargetsHook(Hook):
    """Decode each validation image, as small as its format allows, before the first step."""

    def before_train(self, runner: Runner) -> None:
        dataset = runner.val_loop and runner.val_loop.dataloader.dataset
        if not isinstance(dataset, TriDomainDataset):
            return

        def decode(index: int) -> None:
            read_image(dataset.get_data_info(index)['img_path'], min_side=1)

        own_share = range(runner.rank, len(dataset), runner.world_size)
        decoded = map_ahead(decode, own_share)
        for _ in tqdm(decoded, 'Checking the targets', len(own_share), disable=None, delay=1):
            pass
