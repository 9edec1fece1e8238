"""Show the training images to Tether's teacher."""

from functools import partial
from typing import Any

import numpy as np
import torch
from mmengine.dataset import Compose
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor
from torch.utils.data import DataLoader
from tqdm import tqdm

from focus_mm.datasets.view_dataset import Record
from focus_mm.engine.config.completion import pretrained_name
from focus_mm.engine.hooks.unwrap import bare_model
from focus_mm.engine.loading import LoadedModel, load_backbone
from focus_mm.models.backbones import backbone_config
from focus_mm.registry import HOOKS
from focus_mm.utils.processes import from_all_processes, on_first_process, own_stretch

from .lesson import Lesson, prepare_lesson

_IMAGES_PER_BATCH = 32


@HOOKS.register_module()
class TeacherHook(Hook):
    """Before training, give the head its ``lesson``. A resumed run prepares the same one again."""

    # After FastPrefixHook, and before a bank is filled, so that a wrong teacher is refused at once.
    priority = 'ABOVE_NORMAL'

    def before_train(self, runner: Runner) -> None:
        loader = runner.train_dataloader
        records = [loader.dataset.get_data_info(index) for index in range(len(loader.dataset))]
        own = _embed(_load_teacher(runner), own_stretch(records), loader.num_workers)
        vectors = np.concatenate([batch for share in from_all_processes(own) for batch in share])
        labels = np.array([record['gt_label'] for record in records])
        domains = np.unique([record['domain'] for record in records], return_inverse=True)[1]
        lesson = on_first_process(
            lambda: prepare_lesson(*map(torch.from_numpy, (vectors, labels, domains)))
        )
        model = bare_model(runner)
        model.head.lesson = Lesson(*(field.to(model.backbone.device) for field in lesson))


def _load_teacher(runner: Runner) -> LoadedModel:
    model = bare_model(runner)
    name = model.head.teacher
    backbone = backbone_config(name) if name else runner.cfg.model.backbone
    # This refuses a backbone without weights, which would teach noise.
    pretrained_name(backbone)
    teacher = load_backbone(backbone, model.backbone.device, model.amp)
    if model.backbone.stand_in:
        teacher.speed_up(may_convert=True)
    return teacher


def _embed(teacher: LoadedModel, records: Any, num_workers: int) -> list[np.ndarray]:
    read = partial(_plain_views, teacher.pipeline)
    batches = DataLoader(records, _IMAGES_PER_BATCH, num_workers=num_workers, collate_fn=read)
    progress = tqdm(batches, 'Asking the teacher', unit='batch', disable=None)
    return [teacher.embed(views) for views in progress]


def _plain_views(pipeline: Compose, records: list[Record]) -> Tensor:
    return torch.cat([pipeline(record)['inputs'] for record in records])
