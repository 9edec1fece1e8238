"""A folder in, categories out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from focus_mm.datasets.images import measure_levels
from focus_mm.errors import InputError

from .adapting import adapt, is_adapter_file, read_adapter
from .categories import means_for_words, with_suggestions
from .discovery import Discovery
from .encoders import DEFAULT_ENCODERS, Arithmetic, Encoder, Named, open_encoder
from .joining import embed_as, embed_jointly, reopen
from .one_or_several import settled_by_words
from .records import Category, Hold, Joint, Knowledge, no_vectors
from .sorting import anchor_known, sort
from .sources import Inputs, Names, Sources, gather, names_from, skipped_rows
from .vocabulary import Vocabulary, embed_classes


class DiscoveryInferencer:
    """Recognise the known classes in a folder of images, and group the other images.

    Args:
        model: One or several encoders, as for ``--backbone``. By default SigLIP 2 and DINOv2.
        pretrained: A checkpoint of ours, which is then the only encoder unless ``model`` is given.
        device: ``cpu``, ``cuda``, ``cuda:N`` or ``mps``. By default a CUDA GPU, or else the CPU.
        amp: True runs the encoders in 16 bits, and False in exact fp32. By default they run in the
            fastest arithmetic of the device that leaves the result all but unchanged.

    Example:
        >>> from focus_mm.apis import DiscoveryInferencer
        >>> result = DiscoveryInferencer()('sketches', labelled='photos')
        >>> sorted({row['name'] for row in result if row['status'] == 'known'})
        ['circle', 'star']
    """

    def __init__(
        self,
        model: str | Path | Sequence[str | Path] | None = None,
        pretrained: bool | str | Path = True,
        device: Any = None,
        amp: bool | None = None,
    ) -> None:
        if pretrained is False:
            raise InputError('Random weights discover nothing. Leave pretrained=True.')
        names: list[Any] = [model] if isinstance(model, str | Path) else list(model or ())
        if pretrained is not True:
            if not Path(pretrained).is_file():
                raise InputError(
                    f'Checkpoint {pretrained} not found. Give an epoch_N.pth or an adapter.npz.'
                )
            names.insert(0, pretrained)
        arithmetic = Arithmetic(None if device is None else str(device), amp)
        names = list(dict.fromkeys(map(str, names or DEFAULT_ENCODERS)))
        self.encoders: list[Encoder]
        self.examples = no_vectors()
        """The known classes that came with a checkpoint, if that is the only encoder."""
        self._trained: Joint | None = None
        if not any(map(is_adapter_file, names)):
            self.encoders = [open_encoder(name, arithmetic) for name in names]
            if len(names) == 1 and (stored := self.encoders[0].examples):
                self.examples = stored
        elif len(names) == 1:
            self._trained, self.examples = read_adapter(names[0])
            self.encoders = [reopen(member, arithmetic) for member in self._trained.members]
        else:
            raise InputError(
                'A checkpoint of --train brings its own encoders. Leave --backbone out.'
            )

    def __call__(
        self,
        inputs: Inputs,
        labelled: Inputs | None = None,
        num_clusters: int | None = None,
        batch_size: int | None = None,
        seed: int = 0,
        *,
        classes: Names | None = None,
        vocabulary: Names | None = None,
        train: bool = False,
    ) -> Discovery:
        """Discover the categories of ``inputs``.

        Args:
            inputs: A folder, flat or nested, or a list of image files.
            labelled: One or several of: a folder with one folder of images for each known class,
                or a table of ``path`` and ``name``. By default, the classes of a checkpoint.
            num_clusters: K, known and novel together. By default it is estimated.
            batch_size: Images at a time. By default it suits the device.
            seed: Of the sample, if there are too many images to cluster them all.
            classes: Classes that are known by name: a text file with one a line, or the names.
            vocabulary: The words to suggest for novel clusters, in the same form.
            train: First adapt the encoders to these images. ``save_adapter`` keeps what is learnt.
        """
        sources = gather(inputs, labelled, classes)
        check_num_clusters(num_clusters, len(sources.images.names))
        words = None if vocabulary is None else names_from(vocabulary)
        return self.run(sources, num_clusters, words, batch_size, seed, train)

    def run(
        self,
        sources: Sources,
        num_clusters: int | None = None,
        vocabulary: Sequence[str] | None = None,
        batch_size: int | None = None,
        seed: int = 0,
        train: bool = False,
    ) -> Discovery:
        """Do the work of a call, on sources that have been listed and checked."""
        if train and self._trained:
            raise InputError('That checkpoint is from --train already. Leave one of the two out.')
        needs_texts = bool(sources.classes or vocabulary)
        if needs_texts and not any(encoder.texts for encoder in self.encoders):
            raise InputError(
                'Class names and a vocabulary need an image-text model. Leave --backbone out, or '
                f'add --backbone {DEFAULT_ENCODERS[0]}.'
            )
        unsorted, num_fresh = self._embed(sources, needs_texts, batch_size, train)
        check_num_clusters(num_clusters, len(unsorted))
        result = anchor_known(sort(unsorted, num_clusters, afresh=True, seed=seed))
        speaker = result.joint.text_member
        if speaker is None or all(each.is_known for each in result.categories.values()):
            return result
        texts = self.encoders[result.joint.members.index(speaker)].texts
        assert texts is not None
        result = settled_by_words(result, texts)
        sizes = np.unique(result.labels, return_counts=True)[1]
        # A run that found every image in the cache should not have to start a network for words,
        # unless they are the user's, whose list may have changed.
        words, rarity = Vocabulary(texts, vocabulary).shortlist(
            means_for_words(result), sizes, may_search=num_fresh > 0 or bool(vocabulary)
        )
        knowledge = replace(result.knowledge, words=words, rarity=rarity)
        return with_suggestions(replace(result, knowledge=knowledge))

    def _embed(
        self, sources: Sources, needs_texts: bool, batch_size: int | None, train: bool
    ) -> tuple[Discovery, int]:
        """Return the readable images, still unsorted, and how many files had to be embedded."""
        images, examples = sources.images, sources.examples()
        row_of = {images.file(row): row for row in range(len(images.names))}
        for file in examples:
            row_of.setdefault(file, len(row_of))
        files = list(row_of)
        if self._trained:
            joint = replace(self._trained, levels=measure_levels(files))
            vectors, unreadable, num_fresh = embed_as(joint, files, self.encoders, batch_size)
        else:
            joint, (vectors, unreadable, num_fresh) = embed_jointly(
                files, len(images.names), self.encoders, needs_texts, batch_size
            )
        rows = np.setdiff1d(np.arange(len(images.names)), list(unreadable))
        if not rows.size:
            raise InputError(f'No image could be read. {files[0]}: {unreadable[0]}.')
        usable = {row_of[file]: name for file, name in examples.items()}
        usable = {row: name for row, name in usable.items() if row not in unreadable}
        if examples and not usable:
            first = row_of[next(iter(examples))]
            raise InputError(
                f'No labelled image could be read. {files[first]}: {unreadable[first]}.'
            )
        stored = self.examples
        if train:
            joint = adapt(joint, self.encoders, files, vectors, len(images.names), batch_size)
            vectors = joint.adapted(vectors)
            if stored.names:
                stored = stored._replace(vectors=joint.adapted(stored.vectors))
        known = Named(list(usable.values()), vectors[list(usable)])
        if not examples and stored.names:
            known = stored
        listed = no_vectors()
        if sources.classes and joint.text_member:
            texts = self.encoders[joint.members.index(joint.text_member)].texts
            assert texts is not None
            listed = embed_classes(texts.exact, sources.classes)

        skipped = {files[row]: why for row, why in sorted(unreadable.items())} | sources.skipped
        own = sources.own_labels()
        ids = {name: label for label, name in enumerate(sorted(set(own.values())))}
        labels = np.array([ids[own[row]] if row in own else -1 for row in rows.tolist()])
        unsorted = Discovery(
            images.select(rows),
            # A slice, since a copy of a million rows is large.
            vectors[rows] if unreadable else vectors[: len(rows)],
            joint,
            Knowledge(known, listed),
            categories={label: Category(name, True) for name, label in ids.items()},
            labels=labels,
            confidence=np.zeros(len(rows)),
            holds=np.where(labels < 0, Hold.FREE, Hold.LABELLED),
            clusters=np.zeros(len(rows), np.int64),
            skipped=skipped_rows(images.folders[0], skipped.items()),
        )
        return unsorted, num_fresh


def check_num_clusters(num_clusters: int | None, num_images: int) -> None:
    if num_clusters is not None and not 1 <= num_clusters <= num_images:
        raise InputError(
            f'Cannot make {num_clusters} clusters of {num_images} images. '
            f'Ask for 1 to {num_images}, or leave the number out.'
        )
