"""DG2CD-Net's episodes, and the merging of their weights."""

import math
from typing import Any

import numpy as np
import torch
from mmengine.dist import broadcast_object_list
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.utils import apply_to
from sklearn.metrics.cluster import contingency_matrix
from torch import Tensor, nn
from torch.nn.functional import normalize

from focus_mm.clustering.published import kmeans
from focus_mm.clustering.scores import matched_share
from focus_mm.engine.checkpoints import Checkpoint
from focus_mm.engine.hooks.source import embed_draws
from focus_mm.engine.hooks.unwrap import bare_model
from focus_mm.errors import InputError
from focus_mm.registry import HOOKS, MODELS
from focus_mm.utils.seeds import stable_seed

from ..cycles import cycle_at


@HOOKS.register_module()
class EpisodeHook(Hook):
    """Train in rounds of episodes, which start from the same weights and are then averaged.

    An episode pairs some of the source's classes with one of the dataset's ``extra_domains``. Its
    weight in the average is a softmax of its k-means accuracy on other ones. No target is read.

    Args:
        rounds: A run with fewer epochs than episodes has fewer rounds, of one epoch an episode.
        episodes: In a round.
        labelled_share: Of the known classes, in an episode. The others play the novel ones.
        validation_domains: So many extra domains, the last by name, only score episodes. If that
            leaves none to train on, all do both.
    """

    # The references and the checkpoint need the merged weights.
    priority = 'ABOVE_NORMAL'

    def __init__(
        self,
        rounds: int = 10,
        episodes: int = 6,
        labelled_share: float = 0.75,
        validation_domains: int = 1,
    ) -> None:
        if min(rounds, episodes, validation_domains) < 1 or not 0 < labelled_share <= 1:
            raise InputError(
                'EpisodeHook needs rounds, episodes and validation_domains of 1 or more, and a '
                'labelled_share above 0 and up to 1.'
            )
        self.rounds = rounds
        self.episodes = episodes
        self.labelled_share = labelled_share
        self.validation_domains = validation_domains
        self.round: dict[str, Any] = {}
        """Its weights at the ``start``, their ``mean`` so far, and that mean's ``total``."""

    def before_train(self, runner: Runner) -> None:
        loader = runner.train_dataloader
        self.source, extra = loader.dataset.source, loader.dataset.extra_domains
        if not extra:
            raise InputError(
                'Episodes need generated domains. Make some with focus-mm generate-domains, and '
                'list them in train_dataloader.dataset.extra_domains.'
            )
        self.domains, self.labels = map(loader.sampler.column, ('domain', 'gt_label'))
        self.training_domains = extra[: -self.validation_domains] or extra
        self.validates = np.isin(self.domains, extra[-self.validation_domains :])
        self.weights = _merged_weights(bare_model(runner))
        if not self.round:
            self._start_round()

    def before_train_epoch(self, runner: Runner) -> None:
        episode, epochs = cycle_at(runner.epoch, runner.max_epochs, self.rounds * self.episodes)
        if runner.epoch == epochs.start:
            self._start_episode(runner, episode)
        classes = np.random.default_rng([runner.seed, episode]).permutation(self.labels.max() + 1)
        held_out = classes[max(1, round(self.labelled_share * len(classes))) :]
        bare_model(runner).head.set_episode(self.source, held_out.tolist())
        labelled = (self.domains == self.source) & ~np.isin(self.labels, held_out)
        unlabelled = self.domains == self.training_domains[episode % len(self.training_domains)]
        images = np.flatnonzero(labelled | unlabelled)
        random = np.random.default_rng([runner.seed, episode, runner.epoch + 1])
        passes = [random.permutation(images) for _ in range(0, len(self.labels), len(images))]
        runner.train_dataloader.sampler.set_order(np.concatenate(passes).tolist())

    def after_train_epoch(self, runner: Runner) -> None:
        episode, epochs = cycle_at(runner.epoch, runner.max_epochs, self.rounds * self.episodes)
        if runner.epoch != epochs[-1]:
            return
        accuracy = self._validate(runner)
        runner.logger.info(f'Episode {episode + 1} clusters its validation set at {accuracy:.1%}.')
        self.round['total'] += math.exp(accuracy)
        share = math.exp(accuracy) / self.round['total']
        for name, weight in self._snapshot().items():
            self.round['mean'][name] = self.round['mean'][name].lerp(weight, share)
        if (episode + 1) % self.episodes == 0 or self.is_last_train_epoch(runner):
            self._load(self.round['mean'])
            self._start_round()

    def before_save_checkpoint(self, runner: Runner, checkpoint: Checkpoint) -> None:
        checkpoint.setdefault('focus_mm', {})['round'] = self.round

    def after_load_checkpoint(self, runner: Runner, checkpoint: Checkpoint) -> None:
        if runner.cfg.get('resume'):
            saved, device = checkpoint['focus_mm']['round'], bare_model(runner).backbone.device
            self.round = apply_to(saved, torch.is_tensor, lambda weight: weight.to(device))

    def _start_round(self) -> None:
        start = self._snapshot()
        self.round = dict(start=start, mean=dict(start), total=0.0)

    def _start_episode(self, runner: Runner, episode: int) -> None:
        """Go back to the round's weights, with a new projection, head and optimiser."""
        model = bare_model(runner)
        torch.manual_seed(stable_seed(runner.seed, 'episode', episode))
        if model.neck:
            neck = MODELS.build(dict(runner.cfg.model.neck, in_channels=model.backbone.embed_dims))
            model.neck.load_state_dict(neck.state_dict())
        for layer in model.head.modules():
            if isinstance(layer, nn.Linear):
                layer.reset_parameters()
        self._load(self.round['start'])
        runner.optim_wrapper.optimizer.state.clear()

    def _validate(self, runner: Runner) -> float:
        draws = runner.train_dataloader.sampler.every_image(0, num_views=1)
        embedded = embed_draws(runner, [draw for draw in draws if self.validates[draw.image]])
        points, labels = normalize(embedded.feature[:, 0]).cpu().numpy(), embedded.labels.cpu()
        clusters = kmeans(points, len(labels.unique()), seed=0)
        # Threads may sum in another order in another process.
        broadcast_object_list(scores := [matched_share(contingency_matrix(labels, clusters))])
        return scores[0]

    def _snapshot(self) -> dict[str, Tensor]:
        return {name: weight.detach().clone() for name, weight in self.weights.items()}

    @torch.no_grad()
    def _load(self, values: dict[str, Tensor]) -> None:
        for name, weight in self.weights.items():
            weight.copy_(values[name])


def _merged_weights(model: nn.Module) -> dict[str, Tensor]:
    """Return what trains below the projection: the backbone's tail, and a neck's queries."""
    return {
        name: weight
        for name, weight in model.named_parameters()
        if weight.requires_grad and not name.startswith(('head.', 'neck.project.'))
    }
