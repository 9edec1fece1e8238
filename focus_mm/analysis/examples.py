"""Draw parts and attention over the same image in each domain (Fig. 3)."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torchvision.transforms.functional import to_pil_image

from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.readable import find_unreadable
from focus_mm.engine.loading import LoadedModel
from focus_mm.evaluation.domain_metric import describe_data
from focus_mm.visualization.pictures import Picture, draw_pictures, with_attention, with_parts

from .copies import Domain, read_domain
from .observation import Observation

Observations = Mapping[str, Mapping[str, Observation]]
"""By domain, and then by model."""


def scored_domains(dataset: TriDomainDataset, paired: bool = False) -> list[Domain]:
    """Return the images that a test scores, preceded by their originals if the source has them."""
    originals: dict[Path, list[str]] = {}
    for record in map(dataset.get_data_info, range(len(dataset))):
        if not record['is_reference']:
            originals.setdefault(dataset.domains[record['domain']], []).append(record['original'])
    targets = [
        read_domain(folder, paired, dataset.files.key).only(own)
        for folder, own in originals.items()
    ]
    if (folder := dataset.domains[dataset.source]) in originals:
        return targets
    source = read_domain(folder, paired, dataset.files.key)
    source = source.only(
        key for each in targets if each.origin == source.origin for key in each.images
    )
    source = source.without(find_unreadable(source.files, folder))
    return [source, *targets] if source.images else targets


def describe_sample(dataset: TriDomainDataset, domains: Sequence[Domain]) -> dict[str, Any]:
    """Say what ``results.json`` says about the data, and where that is."""
    sample = describe_data(dataset.metainfo, {domain.name: domain.images for domain in domains})
    return dict(data_root=str(dataset.domains.data_root), source=dataset.source, **sample)


def draw_examples(
    folder: Path,
    subjects: Mapping[str, LoadedModel],
    domains: Sequence[Domain],
    observations: Observations,
    count: int,
    caption: str,
) -> None:
    """Draw the first ``count`` images of the domains: a file an image, with a row a domain."""

    def row(domain: Domain, index: int) -> list[Picture]:
        file = domain.files[index]
        views = {
            name: to_pil_image(subject.view(file, domain.levels))
            for name, subject in subjects.items()
        }
        pictures = [Picture(next(iter(views.values())), f'{domain.name}\n{domain.within(file)}')]
        for name, seen in observations[domain.name].items():
            if seen.parts is not None:
                parts = with_parts(views[name], seen.parts[index])
                pictures.append(Picture(parts, f'{name}\nparts'))
            attention = with_attention(views[name], seen.attention[index])
            pictures.append(Picture(attention, f'{name}\nattention'))
        return pictures

    for index in range(min(count, *(len(domain.images) for domain in domains))):
        rows = [row(domain, index) for domain in domains]
        draw_pictures(folder / f'parts_{index + 1:03}.png', rows, caption)
