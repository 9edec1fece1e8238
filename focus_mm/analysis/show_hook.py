"""``focus-mm test --show-dir``."""

from pathlib import Path

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from focus_mm.engine.hooks.unwrap import bare_model
from focus_mm.engine.loading import LoadedModel
from focus_mm.registry import HOOKS

from .copies import sample_together
from .examples import describe_sample, draw_examples, scored_domains
from .observation import observe
from .outputs import caption_of, prepare_folder


@HOOKS.register_module()
class ShowPartsHook(Hook):
    """Draw the parts and attention of some scored images, each beside its copies.

    Args:
        out_dir: The folder for the pictures.
        count: How many to draw.
    """

    def __init__(self, out_dir: str, count: int = 8) -> None:
        self.out_dir = Path(out_dir)
        self.count = count

    def before_test(self, runner: Runner) -> None:
        prepare_folder(self.out_dir, runner.test_dataloader.dataset.domains.data_root)

    @master_only
    def after_test(self, runner: Runner) -> None:
        dataset = runner.test_dataloader.dataset
        subjects = {'model': LoadedModel(bare_model(runner), dataset.pipeline)}
        domains = sample_together(scored_domains(dataset), self.count)
        observations = {
            domain.name: observe(subjects, domain.files, domain.levels) for domain in domains
        }
        caption = caption_of(describe_sample(dataset, domains))
        draw_examples(self.out_dir, subjects, domains, observations, self.count, caption)
        runner.logger.info(f'Drew parts and attention in {self.out_dir}')
