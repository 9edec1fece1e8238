"""Find the domain folders under a data root."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from focus_mm.errors import InputError

from .benchmarks import Benchmark
from .class_names import class_folders, name_key, subfolders
from .folders import scan_folder
from .generated import Standing, check_standing, read_manifest

ROOT = '.'
"""As a source: the data root itself holds the class folders, and there is no other domain."""


class MissingDomainError(InputError):
    """A domain that the benchmark has, and the data root lacks."""


class DomainFolders:
    """The ``<data root>/<domain>`` folders, whichever way their names are spelt."""

    def __init__(self, data_root: Path, benchmark: Benchmark | None = None) -> None:
        self.data_root = data_root
        self.expected = list(benchmark.domains) if benchmark else []
        self.benchmark = benchmark
        if not data_root.is_dir():
            raise InputError(
                f'{data_root} not found. Point --data-root at a folder of '
                f'<domain>/<class>/<image>{self._or_prepare()}'
            )
        self.folders = subfolders(data_root)
        self._standings: dict[str, Standing] = {}

    def __contains__(self, domain: str) -> bool:
        return name_key(domain) in self.folders

    def __getitem__(self, domain: str) -> Path:
        if domain == ROOT:
            return self.data_root
        if domain not in self:
            raise self.not_found(domain)
        return self.folders[name_key(domain)]

    def not_found(self, domain: str) -> InputError:
        """Tell a benchmark's domain that is yet to be made from a mistyped name."""
        if name_key(domain) in map(name_key, self.expected):
            return MissingDomainError(self.describe_missing([domain]))
        found = ', '.join(folder.name for folder in self.folders.values()) or 'no folders'
        return InputError(
            f'Unknown domain {domain!r}: {self.data_root} holds {found}. '
            'Check the name and the data root.'
        )

    def count(self, domain: str) -> int:
        return len(scan_folder(self[domain]).images)

    def standing(self, domain: str) -> Standing:
        """Say how a generated domain stands to the one that it restyles."""
        if domain not in self._standings:
            self._standings[domain] = check_standing(self[domain])
        return self._standings[domain]

    def classes(self, domain: str) -> dict[str, Path]:
        """Map each class of a domain to its folder, unless that holds only stale copies."""
        stale = self.standing(domain).stale_folders
        return {
            name: path for name, path in class_folders(self[domain]).items() if path not in stale
        }

    def others(self, source: str, extra: Sequence[str] = ()) -> list[str]:
        """Name the benchmark's other domains, or else those on disk that are not ``extra``."""
        if source == ROOT:
            return []
        on_disk = [folder.name for folder in self.folders.values() if folder.name not in extra]
        return [name for name in self.expected or on_disk if name_key(name) != name_key(source)]

    def check_restyles(self, domain: str, source: str) -> None:
        """Refuse a domain that was generated from other images than those of ``source``."""
        origin = read_manifest(self[domain]).get('source', source)
        origin_of_source = read_manifest(self[source]).get('source', source)
        if name_key(origin) not in (name_key(source), name_key(origin_of_source)):
            raise InputError(
                f'{self[domain]} was generated from {origin}, so it would bring those images and '
                f'their labels into training. Generate one with --source {shlex.quote(source)}.'
            )

    def describe_missing(self, domains: Sequence[str]) -> str:
        """Say that ``domains`` are absent, and how to get them."""
        absent = ' and '.join(str(self.data_root / domain) for domain in domains) + ' not found.'
        if self._has_generated_domains() and 'real' in self:
            return (
                f'{absent} Create with: focus-mm generate-domains '
                f'{shlex.quote(str(self.data_root))} --domains {" ".join(domains)} '
                '(that is SDXL, on a GPU; add --backend filter for a quick stand-in).'
            )
        return f'{absent} Check --data-root, which holds one folder a domain{self._or_prepare()}'

    def _has_generated_domains(self) -> bool:
        return set(self.expected) == {'real', 'painting', 'sketch'}

    def _or_prepare(self) -> str:
        if not (self.benchmark and self._has_generated_domains()):
            return '.'
        out = shlex.quote(str(self.data_root))
        return f', or run: focus-mm prepare-data {self.benchmark.name} DOWNLOADED_DIR --out {out}'


def domain_marks(domains: Iterable[Path]) -> dict[str, bool]:
    """Say which marks the results on these domains carry, for departing from the paper's recipe."""
    manifests = [read_manifest(domain) for domain in domains]
    return {
        'filter domain': any(each.get('backend') == 'filter' for each in manifests),
        'few-step domain': any(each.get('preset') == 'lcm' for each in manifests),
    }
