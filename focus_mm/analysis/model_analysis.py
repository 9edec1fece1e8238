"""The paper's analyses, for one checkpoint or for several side by side."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import numpy as np

from focus_mm.datasets import TriDomainDataset
from focus_mm.engine.config.agreement import check_split
from focus_mm.engine.loading import LoadedModel, load_trained
from focus_mm.errors import InputError
from focus_mm.utils.own_files import write_results
from focus_mm.visualization.charts import draw_entropies, draw_losses, draw_tsne

from .copies import Domain, is_sampled, paired_rows, sample_together
from .examples import Observations, describe_sample, draw_examples, scored_domains
from .flops import count_step
from .measures import consistency, novelty, usage
from .observation import observe
from .outputs import Results, caption_of, prepare_folder
from .training_run import TrainingRun


def analyze(
    checkpoints: Sequence[Path],
    out: Path,
    names: Sequence[str] | None = None,
    data_root: Path | None = None,
    targets: Sequence[str] | None = None,
    paired: bool = False,
    max_images: int | None = None,
    num_examples: int = 8,
    device: str | None = None,
) -> Results:
    """Write figures and ``analysis.json`` to ``out``, and return the results.

    Args:
        checkpoints: Of models trained on one split. The first one says which data that is.
        out: The folder to write to.
        names: One a checkpoint. By default, the names of their folders.
        data_root: Where the data is, if not where it was in training.
        targets: The domains to look at. By default, those that ``test`` scores.
        paired: Pair images by name even where no manifest says that they are copies.
        max_images: Use a sample of so many images of each domain.
        num_examples: How many images to draw parts and attention for.
        device: By default a CUDA GPU, or else the CPU.
    """
    runs = dict(zip(_names(checkpoints, names), map(TrainingRun.of, checkpoints), strict=True))
    subjects = {name: load_trained(run.checkpoint, device, amp=False) for name, run in runs.items()}
    dataset = _shared_dataset(list(runs.values()), data_root, targets)
    prepare_folder(out, dataset.domains.data_root)
    scored = scored_domains(dataset, paired)
    domains = sample_together(scored, max_images)
    meta = describe_sample(dataset, domains)
    meta['checkpoints'] = {name: str(run.checkpoint) for name, run in runs.items()}
    if is_sampled(scored, max_images):
        meta['marks'] = [*meta['marks'], 'sampled']
    caption = caption_of(meta)

    flops = {}
    for name, run in runs.items():
        # Some losses refuse to run without a memory of the source, or without further images.
        with suppress(InputError):
            flops[name] = _flops(subjects[name], run, len(dataset.classes.known))
    seen = {domain.name: observe(subjects, domain.files, domain.levels) for domain in domains}
    draw_examples(out, subjects, domains, seen, num_examples, caption)
    results = dict(
        meta=meta,
        usage=_usage(seen),
        consistency=_consistency(domains, seen),
        entropy=_known_and_novel(out, dataset, domains, seen, caption),
        flops=flops,
        losses={name: history for name, run in runs.items() if (history := run.losses())},
    )
    if results['losses']:
        draw_losses(out / 'losses.png', results['losses'], caption)
    write_results(out / 'analysis.json', results)
    return results


def _names(checkpoints: Sequence[Path], names: Sequence[str] | None) -> Sequence[str]:
    names = names or [checkpoint.absolute().parent.name for checkpoint in checkpoints]
    if not len(checkpoints) == len(names) == len(set(names)):
        raise InputError(
            f'{len(checkpoints)} checkpoints cannot be called {", ".join(names)}. '
            'Give each a name of its own with --names.'
        )
    return names


def _shared_dataset(
    runs: Sequence[TrainingRun], data_root: Path | None, targets: Sequence[str] | None
) -> TriDomainDataset:
    dataset = runs[0].test_data(dict(data_root=data_root, targets=targets))
    for run in runs:
        try:
            check_split(run.meta['dataset_meta'], dataset)
        except InputError as error:
            raise InputError(
                f'{run.checkpoint} was not trained on the known classes, source and holdout that '
                f'{runs[0].checkpoint} gives for {dataset.domains.data_root}. '
                'Check --data-root, or analyse each checkpoint by itself.'
            ) from error
    return dataset


def _flops(subject: LoadedModel, run: TrainingRun, num_classes: int) -> dict[str, int]:
    loader, steps = run.ours['loaders']['train'], run.meta['iter']
    batch_size, num_views = loader['batch_size'], loader['sampler'].get('num_views', 1)
    step = count_step(subject.model, batch_size, num_views, num_classes)
    views = steps * batch_size * num_views
    frozen, trained = views * step.frozen_per_view, steps * step.trained_per_step
    return step._asdict() | dict(
        steps=steps, frozen=frozen, trained=trained, total=frozen + trained
    )


def _usage(seen: Observations) -> Results:
    return {
        domain: {name: usage(own) for name, own in models.items()}
        for domain, models in seen.items()
    }


def _consistency(domains: Sequence[Domain], seen: Observations) -> Results:
    scores = {}
    for first, second in combinations(domains, 2):
        rows, copies = paired_rows(first, second)
        # The control needs another image.
        if len(rows) > 1:
            scores[f'{first.name} > {second.name}'] = {
                name: consistency(own, seen[second.name][name], rows, copies)
                for name, own in seen[first.name].items()
            }
    return scores


def _known_and_novel(
    out: Path,
    dataset: TriDomainDataset,
    domains: Sequence[Domain],
    seen: Observations,
    caption: str,
) -> Results:
    """Draw the targets' t-SNE and entropies, and score these. Only here are labels read."""
    keys = map(dataset.files.key, dataset.metainfo['classes'])
    labels_of = {key: label for label, key in enumerate(keys)}
    num_known = len(dataset.classes.known)
    scores = {}
    for domain in domains:
        if domain.folder not in [dataset.domains[name] for name in dataset.targets]:
            continue
        labels = np.array([labels_of[key] for key in domain.classes])
        models, is_known = seen[domain.name], labels < num_known
        note = f'Target: {domain.name}. {caption}'
        embeddings = {name: own.embedding for name, own in models.items()}
        draw_tsne(out / f'tsne_{domain.name}.png', embeddings, labels, num_known, note)
        entropies = {name: own.entropy for name, own in models.items() if own.entropy is not None}
        if entropies:
            scores[domain.name] = {name: novelty(own, is_known) for name, own in entropies.items()}
            aurocs = {name: own['auroc'] for name, own in scores[domain.name].items()}
            draw_entropies(out / f'entropy_{domain.name}.png', entropies, is_known, aurocs, note)
    return scores
