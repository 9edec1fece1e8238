"""The results as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from focus_mm.errors import name_some
from focus_mm.utils.markdown import markdown_table

from .outputs import Results, caption_of

_FID_WIDTH = 2048
# The heading and the format of each score.
_COLUMNS = dict(
    own_source=('Own source (%)', '.1f'),
    own_class=('Own class (%)', '.1f'),
    own_class_without_source=('Own class, source left out (%)', '.1f'),
    rank=('Rank of its source', 'd'),
    nearest=('Nearest source image', 's'),
    alex=('LPIPS (AlexNet)', '.4f'),
    vgg=('LPIPS (VGG)', '.4f'),
    fid=('FID', '.2f'),
    pue=('PUE', '.2f'),
    parts_in_use=('Parts in use', '.1f'),
    patches_attended=('Patches attended', '.1f'),
    attention_kl=('Attention KL', '.3f'),
    attention_kl_control=('Control', '.3f'),
    same_part=('Same part (%)', '.1f'),
    same_part_control=('Control', '.1f'),
    known=('Entropy of known', '.2f'),
    novel=('Of novel', '.2f'),
    auroc=('AUROC (%)', '.1f'),
    frozen=('FLOPs of frozen blocks', '.2e'),
    trained=('Of the rest', '.2e'),
    total=('Total', '.2e'),
)
Line = tuple[Sequence[str], Mapping[str, Any]]


def summarise_domains(results: Results) -> str:
    """Lay out ``domains.json`` as tables, under notes on what was measured."""
    meta = results['meta']
    notes = [_describe(meta)]
    for name, count in meta['num_pairs'].items():
        if not count:
            notes.append(f'{name} has only FID. If equal names mean copies, add --paired.')
        elif count < max(meta['num_images'][name], meta['num_images'][meta['source']]):
            notes.append(
                f'Only {count:,} images of {name} are paired with one of {meta["source"]}.'
            )
    if skipped := [f'{file} ({why})' for file, why in meta['skipped'].items()]:
        notes.append(f'Skipped: {name_some(skipped)}.')
    if 'fid' in results and min(meta['num_images'].values()) <= _FID_WIDTH:
        notes.append('FID is inflated on so few images. Compare it only at equal sizes.')
    notes.append(f'Weights: {", ".join(f"{key} {own}" for key, own in meta["weights"].items())}.')
    fids = [([pair], dict(fid=fid)) for pair, fid in results.get('fid', {}).items()]
    worst = [
        ([name, row['image']], row) for name, own in results.get('worst', {}).items() for row in own
    ]
    return _paragraphs(
        '\n'.join(notes),
        _table(['Domains'], fids),
        _table(['Domain'], _rows(results.get('lpips', {}))),
        _table(['Domain'], _rows(results.get('identity', {}))),
        _table(['Domain', 'Worst images'], worst),
    )


def summarise_models(results: Results) -> str:
    """Lay out ``analysis.json`` as tables, and say what could not be measured."""
    notes = [_describe(results['meta'])]
    for name in results['meta']['checkpoints']:
        if not any(name in models for models in results['entropy'].values()):
            notes.append(f'{name} has no classifier, so no entropy.')
        if name not in results['flops']:
            notes.append(f'{name} cannot take a step outside its training, so no FLOPs.')
        if name not in results['losses']:
            notes.append(f'{name} has no training log beside its checkpoint, so no loss curves.')
    if not results['consistency']:
        notes.append('No image has a copy, so no KL. If equal names mean copies, add --paired.')
    return _paragraphs(
        '\n'.join(notes),
        _table(['Domain', 'Model'], _nested_rows(results['usage'])),
        _table(['Domains', 'Model'], _nested_rows(results['consistency'])),
        _table(['Target', 'Model'], _nested_rows(results['entropy'])),
        _table(['Model'], _rows(results['flops'])),
    )


def _describe(meta: Mapping[str, Any]) -> str:
    counts = ', '.join(f'{name} {count:,}' for name, count in meta['num_images'].items())
    return f'{caption_of(meta)}\nImages: {counts}.'


def _rows(scores: Results) -> list[Line]:
    return [([name], own) for name, own in scores.items()]


def _nested_rows(groups: Results) -> list[Line]:
    return [
        ([group, name], own) for group, scores in groups.items() for name, own in scores.items()
    ]


def _table(headings: Sequence[str], rows: Sequence[Line]) -> str:
    if not rows:
        return ''
    keys = [key for key in _COLUMNS if any(key in scores for _, scores in rows)]
    lines = [[*headings, *(_COLUMNS[key][0] for key in keys)]]
    lines += [[*names, *(_cell(scores, key) for key in keys)] for names, scores in rows]
    return markdown_table(lines)


def _cell(scores: Mapping[str, Any], key: str) -> str:
    return '-' if scores.get(key) is None else format(scores[key], _COLUMNS[key][1])


def _paragraphs(*texts: str) -> str:
    return '\n\n'.join(filter(None, texts))
