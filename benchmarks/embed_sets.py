"""Embed the development sets with frozen backbones, for the clustering benchmarks.

DATA holds ``pacs/<domain>``, ``stanford_cars/{real,sketch}`` and ``cub30/real``. Each set becomes
``OUT/<backbone>/<set>.npz``, with ``embeddings`` and ``labels``.
"""

import argparse
from pathlib import Path

import numpy as np

from focus_mm.apis import DiscoveryInferencer
from focus_mm.datasets import TriDomainDataset
from focus_mm.utils.memory import keep_freed_memory

CARS_40 = dict(benchmark='stanford_cars', classes=40, num_known=40)
SETS = {
    **{
        f'pacs_{domain}': ('pacs', domain, {})
        for domain in ('photo', 'art_painting', 'cartoon', 'sketch')
    },
    'cars40_real': ('stanford_cars', 'real', CARS_40),
    'cars40_sketch': ('stanford_cars', 'sketch', CARS_40),
    'cub30_real': ('cub30', 'real', {}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('data', type=Path)
    parser.add_argument('out', type=Path)
    parser.add_argument('--backbones', nargs='+', default=['vit_small_patch16_224.dino'])
    parser.add_argument('--sets', nargs='+', choices=SETS, default=list(SETS))
    parser.add_argument('--amp', action='store_true', help='run the backbone in bfloat16')
    args = parser.parse_args()

    keep_freed_memory()
    for backbone in args.backbones:
        inferencer = DiscoveryInferencer(backbone, amp=args.amp)
        (args.out / backbone).mkdir(parents=True, exist_ok=True)
        for name in args.sets:
            folder, domain, options = SETS[name]
            dataset = TriDomainDataset(args.data / folder, domain, **options)
            records = map(dataset.get_data_info, range(len(dataset)))
            labels = {Path(record['img_path']): record['gt_label'] for record in records}
            files, embeddings, _ = inferencer.embed(list(labels))
            np.savez(
                args.out / backbone / name,
                embeddings=embeddings,
                labels=[labels[file] for file in files],
            )
            print(backbone, name, embeddings.shape, flush=True)


if __name__ == '__main__':
    main()
