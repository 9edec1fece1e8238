import json

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from focus_mm.datasets.images import Levels, measure_levels, read_image, reading

RAMP = np.tile(np.linspace(0, 1, 64), (48, 1))
COLOUR = np.dstack([RAMP, RAMP[:, ::-1], RAMP / 2])


@pytest.fixture
def save(tmp_path):
    def run(values, dtype=None, **options):
        file = tmp_path / f'{len(list(tmp_path.iterdir()))}.tif'
        tifffile.imwrite(file, np.asarray(values, dtype), **options)
        return file

    return run


def shown(file, levels=None):
    return np.asarray(read_image(file, levels=levels)).astype(int)


def assert_shows(file, expected, within=1):
    assert np.abs(shown(file) - 255 * np.atleast_3d(expected)).max() <= within


@pytest.mark.parametrize('bits', [8, 10, 12, 14, 16])
def test_any_number_of_bits_in_sixteen_reads_as_its_twin_in_any_format(save, tmp_path, bits):
    values = (COLOUR * (2**bits - 1)).round().astype(np.uint16)
    assert_shows(save(values, photometric='rgb', compression='lzw'), COLOUR)
    assert_shows(
        save(np.moveaxis(values, 2, 0), photometric='rgb', planarconfig='separate'), COLOUR
    )
    for content, expected in (
        (imagecodecs.png_encode(values), COLOUR),
        (imagecodecs.png_encode(values[..., 0].copy()), RAMP),
        (imagecodecs.jpeg2k_encode(values, reversible=True), COLOUR),
        (b'P6 64 48 65535\n' + values.astype('>u2').tobytes(), COLOUR),
        (b'P5 64 48 65535\n' + values[..., 0].astype('>u2').tobytes(), RAMP),
    ):
        (tmp_path / 'file').write_bytes(content)
        assert_shows(tmp_path / 'file', expected)


@pytest.mark.parametrize(
    ('low', 'high', 'dtype'),
    [
        (0, 1.05, 'f4'),
        (285, 315, 'f4'),
        (-1, 1, 'f2'),
        (1e-9, 3e-9, 'f8'),
        (-30, -5, 'f4'),
        (-1000, 3000, 'i2'),
        (29000, 30000, 'u2'),
        (0, 3e9, 'u4'),
        (-100, 100, 'i1'),
    ],
)
def test_values_of_any_range_keep_their_order_and_use_most_greys(save, low, high, dtype):
    row = shown(save(low + (high - low) * RAMP, dtype))[0, :, 0]
    assert (np.diff(row) >= 0).all()
    assert np.ptp(row) > 170


@pytest.mark.parametrize(
    ('gap', 'dtype', 'tag'),
    [
        (np.nan, 'f4', None),
        (-np.inf, 'f4', None),
        (-3.4e38, 'f4', None),
        (-9999, 'f4', None),
        (-32768, 'i2', None),
        (65535, 'u2', None),
        (50000, 'u2', '50000'),
    ],
)
def test_gaps_in_the_data_do_not_set_the_scale(save, gap, dtype, tag):
    values = (4095 * RAMP).astype(dtype)
    whole = shown(save(values))
    values[:20] = gap
    file = save(values, extratags=[(42113, 's', 0, tag)] if tag else [])
    np.testing.assert_array_equal(shown(file)[20:], whole[20:])


def test_hot_pixels_and_rows_do_not_set_the_scale(save):
    values = (1023 * RAMP).astype(np.uint16)
    clean, hot = shown(save(values)), np.random.default_rng(0).random(RAMP.shape) < 0.005
    hot[7] = True
    file = save(np.where(hot, 60000, values), 'u2')
    np.testing.assert_array_equal(shown(file, measure_levels([file]))[~hot], clean[~hot])


def test_bands_channels_and_alpha_are_told_apart(save):
    bands = (4095 * np.dstack([COLOUR, 0.1 * RAMP, RAMP])).round().astype(np.uint16)
    together = dict(photometric='minisblack', planarconfig='contig')
    assert_shows(save(bands, **together), COLOUR)
    assert_shows(save(bands[..., :4], **together), COLOUR)
    assert_shows(save(bands >> 4, 'u1', **together), COLOUR)
    stack = np.stack([np.moveaxis(bands, 2, 0), np.zeros((5, *RAMP.shape), np.uint16)])
    assert_shows(save(stack, imagej=True, metadata=dict(axes='ZCYX')), COLOUR)
    assert_shows(save(stack.swapaxes(0, 1), ome=True, metadata=dict(axes='CZYX')), COLOUR)
    assert_shows(save([bands[..., 0], bands[..., 1]], photometric='minisblack'), RAMP)
    bands[:24, :, 3], bands[24:, :, 3] = 0, 65535
    cut_out = save(bands[..., :4], photometric='rgb', extrasamples=['unassalpha'])
    assert_shows(cut_out, np.vstack([np.ones_like(COLOUR[:24]), COLOUR[24:]]))


def test_a_value_is_the_same_grey_in_every_image_of_a_folder(save):
    noise = np.random.default_rng(0).poisson(4, RAMP.shape)
    exposures = [share * 4095 * RAMP for share in (1, 0.5, 0.1)]
    frames = [*exposures, noise, np.full(RAMP.shape, 90)]
    files = [save(frame, 'u2') for frame in frames]
    levels = measure_levels(files)
    for file, frame in zip(files, frames, strict=True):
        assert np.abs(shown(file, levels)[..., 0] - frame * 255 / 4095).max() < 1


def test_a_warmer_scene_is_brighter_even_if_it_was_not_measured(save):
    files = [save(kelvin + 5 * RAMP, 'f4') for kelvin in (285, 295, 305, 330)]
    levels = measure_levels(files[:3])
    means = [shown(file, levels).mean() for file in files]
    assert np.diff(means).min() > 10
    assert np.ptp(shown(files[3], levels)) > 20


@pytest.mark.parametrize('measured', [slice(None), slice(0, 2), slice(2, 4)])
def test_no_kind_of_image_in_a_mixed_folder_is_left_black_or_blank(save, measured):
    kinds = [(0, 65535, 'u2'), (0, 1, 'f4'), (0, 4095, 'u2'), (285, 30, 'f4'), (-500, 999, 'i2')]
    files = [save(low + span * RAMP, dtype) for low, span, dtype in kinds]
    levels = measure_levels(files[measured])
    assert min(np.ptp(shown(file, levels)) for file in files) > 128


def test_one_bright_stranger_does_not_darken_a_folder(save):
    files = [save((4095 - 50 * number) * RAMP, 'u2') for number in range(20)]
    for top in (20000, 65000):
        levels = measure_levels([*files, save(top * RAMP, 'u2')])
        np.testing.assert_array_equal(shown(files[0], levels), shown(files[0]))


@pytest.mark.parametrize('value', [0, 0.5, 300, -7, np.nan])
@pytest.mark.parametrize('shape', [(1, 1), (1, 9), (9, 9)])
@pytest.mark.filterwarnings('error')
def test_a_flat_image_is_flat(save, value, shape):
    file = save(np.full(shape, value), 'f4')
    assert np.ptp(shown(file, measure_levels([file]))) == 0


def test_levels_can_be_saved_and_do_not_depend_on_the_order(save):
    files = [save(285 + number * RAMP, 'f4') for number in range(1, 90)]
    levels = measure_levels(files)
    assert {Levels(*json.loads(json.dumps(levels))), measure_levels(files[::-1])} == {levels}


def test_measuring_decodes_no_ordinary_image_and_a_bounded_number_of_others(
    save, tmp_path, monkeypatch
):
    decoded, decode = [], reading.decode
    monkeypatch.setattr(reading, 'decode', lambda file: decoded.append(file) or decode(file))
    files = [tmp_path / f'a.{suffix}' for suffix in ('jpg', 'png', 'tif', 'webp')]
    for file in files:
        Image.new('RGB', (4, 4)).save(file)
    assert measure_levels([*files, tmp_path / 'absent.png']) is None
    assert decoded == []
    assert measure_levels(files + [save(RAMP[:2]) for _ in range(80)])
    assert len(decoded) == 64
