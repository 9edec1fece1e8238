"""Measure how well `focus-mm discover` sorts, with its defaults and K estimated, beside two peers.

    python benchmarks/sorting/accuracy.py DATA WORK [--suites NAME ...]

The peers need `pip install umap-learn evoc`. Figures are in per cent.
"""

import argparse
import re
import warnings
from dataclasses import replace
from itertools import permutations

import numpy as np
from commands import print_table, run
from peers import PEERS
from scipy.stats import sem
from tasks import EIGHT, PACS, Sets, Task, is_matched, parse_arguments
from vectors import arrays_of, default_encoders

from focus_mm.clustering.geometry import group_means, unit_rows
from focus_mm.discovery.encoders import LIGHT_ENCODER, NOUN_PROMPT, Named
from focus_mm.discovery.suggestions import suggest
from focus_mm.discovery.vocabulary import Found, Vocabulary


def peer_scores(task: Task) -> dict[str, float]:
    siglip = arrays_of(task, default_encoders()[:1]).embeddings
    return {peer: 100 * is_matched(task.classes, fit(siglip)).mean() for peer, fit in PEERS.items()}


def with_labels(sets: Sets) -> None:
    rows = {}
    for name in EIGHT:
        task = sets.task(name, 0.5)
        ours, light = (
            run(task, sets.work / 'run'),
            run(task, sets.work / 'run', '--backbone', LIGHT_ENCODER),
        )
        rows[name] = {
            'All': ours.all,
            'Error of K': ours.count_error,
            'Known named': ours.named,
            'Novel flagged': ours.flagged,
            'Confidence less accuracy': ours.overconfidence,
            'Verdict': ours.verdict,
            'DINOv2 alone: All': light.all,
            'Its confidence less accuracy': light.overconfidence,
            'Its verdict': light.verdict,
        }
    print_table('Half of the classes labelled', rows)


def without_labels(sets: Sets) -> None:
    rows = {}
    for name in EIGHT:
        task = sets.task(name)
        ours, light = (
            run(task, sets.work / 'run'),
            run(task, sets.work / 'run', '--backbone', LIGHT_ENCODER),
        )
        rows[name] = {
            'All': ours.all,
            'Error of K': ours.count_error,
            'Confidence less accuracy': ours.overconfidence,
            'Verdict': ours.verdict,
            'DINOv2 alone': light.all,
            'Its confidence less accuracy': light.overconfidence,
        } | peer_scores(task)
    print_table('No labels', rows)


def across_domains(sets: Sets) -> None:
    def scores(task: Task) -> dict[str, float]:
        ours = run(task, sets.work / 'run')
        return {
            'All': ours.all,
            'Known named': ours.named,
            'Novel flagged': ours.flagged,
            'Confidence less accuracy': ours.overconfidence,
        }

    known = list(sets.files(PACS[0]))[:4]
    pairs = [sets.across(source, target, known) for source, target in permutations(PACS, 2)]
    print_table('Whole PACS', {task.name: scores(task) for task in pairs})
    tasks = (
        sets.across('Cars-40', 'Cars-40 sketch', list(sets.files('Cars-40'))[:20]),
        sets.across('Catalogue', 'Groceries', list(sets.files('Catalogue'))[::2]),
    )
    print_table('Fine-grained', {task.name: scores(task) for task in tasks}, with_mean=False)


def by_names(sets: Sets) -> None:
    rows, texts = {}, default_encoders()[0].texts.exact
    for name in EIGHT:
        classes = list(sets.files(name))
        task = replace(sets.task(name), listed=classes)
        phrases = texts.embed([f'a photo of a {each.replace("_", " ")}.' for each in classes])
        own = (arrays_of(task, default_encoders()[:1]).embeddings @ phrases.T).argmax(axis=1)
        ours = run(task, sets.work / 'run')
        half = run(replace(task, listed=classes[: len(classes) // 2]), sets.work / 'run')
        rows[name] = {
            'SigLIP 2, image by image': 100 * (np.array(classes)[own] == task.classes).mean(),
            'Ours': ours.named,
            'Confidence less accuracy': ours.overconfidence,
            'Half listed: named': half.named,
            'Half listed: flagged': half.flagged,
        }
    print_table('Class names alone', rows)


def suggestions(sets: Sets) -> None:
    def stems(text: str) -> set[str]:
        return {word.removesuffix('s') for word in re.findall('[a-z]{3,}', text.lower())}

    def named(found: Found, means: np.ndarray, classes: np.ndarray) -> float:
        words = Named([vocabulary.words[row] for row in found.rows], found.vectors)
        offers = zip(suggest(means, words, vocabulary.rarity[found.rows]), classes, strict=True)
        return 100 * np.mean([bool(stems(offer) & stems(label)) for offer, label in offers])

    siglip = default_encoders()[0]
    rows, vocabulary = {}, Vocabulary(siglip.texts)
    phrases = [NOUN_PROMPT.format(word) for word in vocabulary.words]
    everything = Found(np.arange(len(phrases)), siglip.texts.abridged.embed(phrases))
    for name in EIGHT:
        task = sets.task(name)
        classes, labels, sizes = np.unique(task.classes, return_inverse=True, return_counts=True)
        means = group_means(unit_rows(arrays_of(task, [siglip]).embeddings), labels)
        found = vocabulary.search(means, sizes)
        rows[name] = {
            'Words read': len(found.rows),
            'Named': named(found, means, classes),
            'With every word read': named(everything, means, classes),
        }
    print_table('Suggestions for the true classes', rows)


def all_known(sets: Sets) -> None:
    def folders(name: str, seed: int) -> dict[str, Task]:
        task = sets.task(name, 1, 10, seed)
        return {
            'Whole': task,
            'Whole, one example a class': sets.task(name, 1, 1, seed),
            'Long tail': task.long_tailed(seed),
            'One class': task.only([task.classes[0]]),
            '100 images': task.some(100, seed),
            '10 images': task.some(10, seed),
            'One image': task.some(1, seed),
        }

    scores: dict[str, list] = {}
    for name in EIGHT:
        for seed in range(1, 9):
            for kind, task in folders(name, seed).items():
                # Small folders are drawn more often, so that each kind has enough images.
                if seed <= 2 or kind in ('One class', '10 images', 'One image'):
                    points, (examples, labels), _ = arrays_of(task)
                    nearest = np.array(labels)[(points @ examples.T).argmax(axis=1)]
                    ours = run(task, sets.work / 'run').named
                    scores.setdefault(kind, []).append(
                        (ours, 100 * (nearest == task.classes).mean())
                    )
    rows = {
        kind: dict(zip(['Ours', 'Nearest labelled image'], np.mean(each, axis=0), strict=True))
        for kind, each in scores.items()
    }
    print_table('Every class labelled, mean of the eight sets', rows, with_mean=False)


def small_folders(sets: Sets) -> None:
    rows = {}
    for name in EIGHT:
        task = sets.task(name).some(100)
        (file, label), *others = task.truth.items()
        ours = run(task, sets.work / 'run')
        helped = run(Task(name, dict(others), {file: label}), sets.work / 'run')
        rows[name] = {
            'Classes': len(set(task.classes)),
            'Clusters': len(set(ours.clusters)),
            'All': ours.all,
            'Confidence less accuracy': ours.overconfidence,
            'Verdict': ours.verdict,
            'One image labelled: All': helped.all,
            'Its confidence less accuracy': helped.overconfidence,
            'Its verdict': helped.verdict,
        }
    print_table('100 images', rows)


def long_tails(sets: Sets) -> None:
    def scores(task: Task) -> dict[str, float]:
        ours = run(task, sets.work / 'run')
        return {
            'All': ours.all,
            'Error of K': ours.count_error,
            'Confidence less accuracy': ours.overconfidence,
        } | peer_scores(task)

    rows = {}
    for name in EIGHT:
        whole = sets.whole(name)
        draws = [scores(whole.long_tailed(seed).some(300, seed)) for seed in range(10, 15)]
        rows[name] = {key: np.mean([each[key] for each in draws]) for key in draws[0]}
    print_table('Long tails, without labels', rows)


def one_category(sets: Sets) -> None:
    rows = {}
    for name in EIGHT:
        whole = sets.whole(name)
        classes = [whole.only([label]) for label in list(sets.files(name))[:8]]
        rows[name] = {}
        for size in 15, 50, 200:
            runs = [run(task.some(size, 1), sets.work / 'run') for task in classes]
            are_one = [len(set(each.clusters)) == 1 for each in runs]
            rows[name][f'Up to {size} images'] = 100 * np.mean(are_one)
    print_table('Folders of one class that give one cluster', rows)


def few_classes(sets: Sets) -> None:
    def draw(whole: Task, count: int, seed: int) -> Task:
        classes = np.random.default_rng(seed).choice(np.unique(whole.classes), count, replace=False)
        parts = (whole.only([label]).some(15, seed).truth for label in classes)
        return Task(whole.name, {file: label for part in parts for file, label in part.items()})

    rows = {name: {} for name in EIGHT}
    for name, row in rows.items():
        whole = sets.task(name)
        for count in 2, 3:
            runs = [run(draw(whole, count, seed), sets.work / 'run') for seed in range(20, 28)]
            are_one = [len(set(each.clusters)) == 1 for each in runs]
            row[f'{count} classes: All'] = np.mean([each.all for each in runs])
            row[f'{count} classes: one cluster'] = 100 * np.mean(are_one)
            row[f'{count} classes: gap'] = np.mean([each.overconfidence for each in runs])
    print_table('Fifteen images a class, without labels', rows)


def resampled(sets: Sets, name: str, *options: object) -> dict[str, np.ndarray]:
    """Return All for ten resamples of 90% of a set's images, with and without labels."""
    tasks = {'Labels': sets.task(name, 0.5), 'No labels': sets.task(name)}
    scores = {}
    for kind, task in tasks.items():
        parts = (task.some(int(0.9 * len(task.truth)), seed) for seed in range(10))
        scores[kind] = np.array([run(part, sets.work / 'run', *options).all for part in parts])
    return scores


def stability(sets: Sets) -> None:
    rows = {name: {} for name in EIGHT}
    for name, row in rows.items():
        for kind, scores in resampled(sets, name).items():
            row |= {f'{kind}: deviation': np.std(scores), f'{kind}: range': np.ptp(scores)}
    print_table('All over ten resamples of 90%', rows)


def precision(sets: Sets) -> None:
    rows = {name: {} for name in EIGHT}
    for name, row in rows.items():
        exact = resampled(sets, name, '--no-amp')
        for kind, scores in resampled(sets, name).items():
            change = scores - exact[kind]
            row |= {f'{kind}: fp32': exact[kind].mean(), f'{kind}: change': change.mean()}
            row[f'{kind}: its standard error'] = sem(change)
    print_table('What 8 bits change in All, over ten resamples of 90%', rows)


SUITES = {
    suite.__name__: suite
    for suite in (
        with_labels,
        without_labels,
        across_domains,
        by_names,
        suggestions,
        all_known,
        small_folders,
        long_tails,
        one_category,
        few_classes,
        stability,
        precision,
    )
}

if __name__ == '__main__':
    warnings.simplefilter('ignore')
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--suites', nargs='+', choices=SUITES, default=list(SUITES))
    args, sets = parse_arguments(parser)
    for suite in args.suites:
        SUITES[suite](sets)
