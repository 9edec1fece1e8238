"""Measure how a checkpoint's part neck routes patches, on 64 images of a folder."""

import argparse
from pathlib import Path

import torch
from torch.nn.functional import normalize

from focus_mm.datasets.folders import find_images
from focus_mm.engine.loading import load_trained


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('images', type=Path)
    parser.add_argument('checkpoints', nargs='+')
    args = parser.parse_args()
    files = find_images(args.images)
    files = files[:: max(1, len(files) // 64)][:64]
    for checkpoint in args.checkpoints:
        torch.manual_seed(0)
        loaded = load_trained(checkpoint, amp=False)
        model = loaded.model
        batch = dict(inputs=torch.stack([loaded.view(file) for file in files])[:, None])
        tokens = model.backbone(model.data_preprocessor(batch)['inputs'][:, 0])
        queries = normalize(model.neck.image_queries(tokens.patches, tokens.attention), dim=-1)
        apart = ~torch.eye(queries.shape[1], dtype=torch.bool)
        best = model.neck.eval()(tokens).assignment
        sampled = model.neck.train()(tokens).assignment
        print(
            f'{checkpoint}: cosine between queries {(queries @ queries.mT)[:, apart].mean():.3f}, '
            f'sent to the most similar part in training {(best * sampled).sum(-1).mean():.1%}, '
            f'parts an image at test time {best.amax(1).sum(-1).mean():.1f}'
        )


if __name__ == '__main__':
    main()
