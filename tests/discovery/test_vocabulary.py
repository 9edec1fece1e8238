import numpy as np
import pytest
import torch
from open_clip.transformer import TextTransformer
from torch import nn

from focus_mm.clustering.geometry import unit_rows
from focus_mm.discovery.encoders import NOUN_PROMPT, Arithmetic, abridged, open_encoder
from focus_mm.discovery.encoders.networks import TextNetwork
from focus_mm.discovery.vocabulary import Vocabulary
from focus_mm.runtime import by_onnx, by_openvino, conversion
from focus_mm.runtime.converted import ConvertedNetwork

WORDS = [f'word{number}' for number in range(8000)]
MEANT = [17, 4001, 7999]
SIZES = np.array([5, 50, 20])


class Texts:
    """A text's vector follows from its hint, up to noise."""

    def __init__(self):
        random = np.random.default_rng(0)
        self.hints = random.normal(size=(len(WORDS), 32))
        noise = 2 * random.normal(size=(len(WORDS), 48))
        self.vectors = unit_rows(self.hints @ random.normal(size=(32, 48)) + noise)
        self.rows = {NOUN_PROMPT.format(word): row for row, word in enumerate(WORDS)}
        self.is_read = np.zeros(len(WORDS), bool)

    def embed(self, texts):
        rows = [self.rows[text] for text in texts]
        self.is_read[rows] = True
        return self.vectors[rows]

    def cached(self, texts):
        return (self.vectors * self.is_read[:, None])[: len(texts)]

    def token_sums(self, texts):
        return self.hints[: len(texts)]


def test_a_search_finds_the_best_words_in_an_eighth_of_a_list():
    texts = Texts()
    words, _ = Vocabulary(texts, WORDS).shortlist(texts.vectors[MEANT], SIZES, may_search=True)
    assert {WORDS[row] for row in MEANT} <= set(words.names)
    assert texts.is_read.mean() < 1 / 8


def test_a_search_is_the_same_whatever_is_cached():
    texts = Texts()
    first = Vocabulary(texts, WORDS).search(texts.vectors[MEANT], SIZES)
    texts.is_read[::3] = True
    again = Vocabulary(texts, WORDS).search(texts.vectors[MEANT], SIZES)
    np.testing.assert_array_equal(first.rows, again.rows)


def test_a_run_that_may_not_search_makes_do_with_cached_words():
    texts = Texts()
    texts.is_read[5] = True
    words, _ = Vocabulary(texts, WORDS).shortlist(texts.vectors[MEANT], SIZES, may_search=False)
    assert words.names == ['word5']
    assert texts.is_read.sum() == 1


def test_a_search_that_runs_out_of_words_reads_each_once():
    texts = Texts()
    found = Vocabulary(texts, WORDS[:1100]).search(texts.vectors[:200], np.full(200, 30))
    assert sorted(found.rows) == list(range(1100))


def test_token_sums_leave_out_the_padding_and_the_order(tiny_clip):
    texts = open_encoder(tiny_clip, Arithmetic('cpu')).texts
    sums = texts.token_sums(['red fox', 'fox red', 'red', 'fox', ''])
    np.testing.assert_allclose(sums[0], sums[1], atol=1e-6)
    np.testing.assert_allclose(sums[0] + sums[4], sums[2] + sums[3], atol=1e-6)
    assert not np.allclose(sums[2], sums[3])


def text_network(**settings):
    torch.manual_seed(0)
    model = nn.Module()
    sizes = dict(context_length=16, vocab_size=50, width=32, heads=2, layers=3, output_dim=8)
    model.text = TextTransformer(**sizes, proj_bias=True, pool_type='last', **settings)
    model.encode_text = model.text.forward
    return TextNetwork(model).eval().requires_grad_(False)


def phrases(count):
    tokens = torch.arange(16).repeat(count, 1)
    tokens[:, [4, 9]] = torch.randint(50, (count, 2))
    return tokens


def test_an_abridged_network_keeps_the_places_that_vary_and_the_last(monkeypatch):
    monkeypatch.setattr(abridged, 'PLACES_KEPT', 3)
    short = abridged.abridge(text_network(no_causal_mask=True), phrases(16))
    assert short.kept.tolist() == [4, 9, 15]


def test_with_every_place_kept_it_is_exact(monkeypatch):
    monkeypatch.setattr(abridged, 'PLACES_KEPT', 16)
    whole = text_network(no_causal_mask=True)
    short, tokens = abridged.abridge(whole, phrases(16)), phrases(20)
    torch.testing.assert_close(short(tokens), whole(tokens))


def test_places_that_never_vary_are_recalled_exactly():
    whole, tokens = text_network(no_causal_mask=True), phrases(1).repeat(2, 1)
    short = abridged.abridge(whole, tokens)
    torch.testing.assert_close(short(tokens) - short.offset, whole(tokens))


@pytest.mark.parametrize('library', [by_openvino, by_onnx], ids=['openvino', 'onnx'])
def test_an_abridged_network_can_be_converted(library, tmp_path, monkeypatch):
    pytest.importorskip('openvino')
    monkeypatch.setattr(conversion, 'fastest_library', lambda: library)
    short, tokens = abridged.abridge(text_network(no_causal_mask=True), phrases(16)), phrases(6)
    expected = short(tokens)
    conversion.convert(short, tokens[:4], file := tmp_path / 'kept/a/network.bin')
    found = torch.from_numpy(ConvertedNetwork(file)(tokens.numpy()))
    # Some processors compute in bfloat16, so each row need only be nearest to its own.
    assert torch.cdist(found, expected).argmin(1).tolist() == list(range(6))


def test_a_causal_network_stays_whole():
    whole = text_network()
    assert abridged.abridge(whole, phrases(16)) is whole
