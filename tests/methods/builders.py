"""Small heads and batches, and a slow and obvious contrastive loss to hold them against."""

import inspect

import torch
from mmpretrain.structures import DataSample
from torch.nn.functional import normalize

from focus_mm import methods
from focus_mm.models import Features
from focus_mm.models.heads import Batch

CLASSES, WIDTH = 4, 16
METHODS = dict(
    gcd=(methods.GCDHead, {}),
    hyp_gcd=(methods.GCDHead, dict(hyperbolic={})),
    simgcd=(methods.SimGCDHead, {}),
    cms=(methods.CMSHead, {}),
    selex=(methods.SelExHead, {}),
    hyp_selex=(methods.SelExHead, dict(hyperbolic={})),
    infosieve=(methods.InfoSieveHead, {}),
    hidisc=(methods.HiDISCHead, {}),
    dg2cd=(methods.DG2CDHead, {}),
    hyp_dg2cd=(methods.DG2CDHead, dict(hyperbolic={})),
    palgcd=(methods.PALGCDHead, {}),
    hypcd=(methods.HypCDHead, dict(hidden_channels=32)),
    cdad=(methods.CDADHead, {}),
)
WITH_TARGET = ['cms', 'hypcd', 'palgcd', 'cdad']


def build(method, **options):
    kind, own = METHODS[method]
    taken = inspect.signature(kind).parameters
    sizes = dict(num_all_classes=6, token_channels=WIDTH)
    sizes = {name: size for name, size in sizes.items() if name in taken}
    if not issubclass(kind, methods.SimGCDHead):
        sizes['width'] = 32
    head = kind(num_classes=CLASSES, in_channels=WIDTH, **sizes | own | options)
    if kind is methods.DG2CDHead:
        head.set_episode('photo', held_out=[])
    if kind is methods.PALGCDHead:
        head.set_stage(1)
    for module in head.modules():
        if hasattr(module, 'anneal'):
            module.anneal(0.0)
    return head


def make_batch(num_images=8, num_views=2, num_unlabelled=0):
    feature = torch.randn(num_images, num_views, WIDTH)
    z = normalize(torch.randn_like(feature), dim=-1)
    labels = torch.arange(num_images) % CLASSES
    labels[num_images - num_unlabelled :] = -1
    return Batch(feature, z, labels)


def loss_of(head, batch, parts=None, generated=()):
    labels = torch.arange(len(batch.z)) % CLASSES if batch.labels.is_meta else batch.labels
    samples = [
        DataSample(
            metainfo=dict(domain='night' if index in generated else 'photo', sample_idx=index)
        ).set_gt_label(label)
        for index, label in enumerate(labels.tolist())
    ]
    return head.loss(Features(batch.feature, None, parts, None, batch.z), samples)


def read_source(head, batch):
    if hasattr(head, 'read_source'):
        with torch.no_grad():
            head.eval().read_source(batch)
    return head.train()


def slow_contrast(similarity, is_positive, is_candidate=lambda a, b: True):
    rows, total = range(len(similarity)), 0
    for a in rows:
        below = sum(similarity[a, b].exp() for b in rows if b != a and is_candidate(a, b))
        drawn = [similarity[a, b] - below.log() for b in rows if b != a and is_positive(a, b)]
        total -= sum(drawn) / len(drawn)
    return total / len(rows)


def same_image(a, b):
    return a // 2 == b // 2


def same_class(a, b):
    return a // 2 % CLASSES == b // 2 % CLASSES
