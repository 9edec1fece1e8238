import struct
import subprocess
import sys
import warnings
import zlib
from io import BytesIO

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageDraw, PngImagePlugin

from focus_mm.datasets.images import UnreadableImageError, boxed_formats, pixels, read_image

GREYS = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)
DEEP_GREYS = np.dstack([GREYS.astype(np.uint16) * 257] * 3)


def save_rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREYS)).save(path, 'PNG', exif=exif)


def save_as_ink_on_nothing(path):
    Image.fromarray(np.dstack([np.zeros_like(GREYS), 255 - GREYS])).save(path, 'PNG')


@pytest.mark.parametrize(
    'save',
    [
        save_rotated,
        save_as_ink_on_nothing,
        lambda path: Image.fromarray(GREYS.astype(np.uint16) * 257).save(path, 'PNG'),
        lambda path: Image.fromarray(GREYS.astype(np.float32) / 255).save(path, 'TIFF'),
        lambda path: Image.fromarray(GREYS).convert('CMYK').save(path, 'TIFF'),
        lambda path: Image.fromarray(GREYS).save(path, 'GIF'),
        lambda path: Image.fromarray(GREYS).convert('P').save(path, 'BMP'),
        lambda path: Image.fromarray(GREYS).convert('PA').save(path, 'TIFF'),
        lambda path: Image.fromarray(GREYS).convert('RGBA').save(path, 'PNG'),
        lambda path: Image.fromarray((GREYS.astype('u2') * 257).astype('>u2')).save(path, 'TIFF'),
        lambda path: Image.fromarray(GREYS.astype(np.int32) * 257).save(path, 'PPM'),
        lambda path: Image.fromarray(GREYS).save(path, 'WEBP', lossless=True),
        lambda path: path.write_bytes(imagecodecs.jpegxl_encode(GREYS, lossless=True)),
        lambda path: path.write_bytes(imagecodecs.png_encode(DEEP_GREYS)),
        lambda path: path.write_bytes(imagecodecs.jpegxl_encode(DEEP_GREYS, lossless=True)),
        lambda path: Image.fromarray(GREYS).convert('RGB').save(path, 'JPEG2000'),
        lambda path: Image.fromarray(GREYS).convert('RGB').save(path, 'QOI'),
        lambda path: Image.fromarray(GREYS).save(path, 'PCX'),
        lambda path: Image.fromarray(GREYS).save(path, 'SGI'),
        lambda path: Image.fromarray(GREYS).save(path, 'DDS'),
        lambda path: Image.fromarray(GREYS).save(path, 'ICO', sizes=[(6, 4)]),
        lambda path: tifffile.imwrite(path, GREYS, compression='lerc'),
        lambda path: tifffile.imwrite(path, 65535 - DEEP_GREYS[..., 0], photometric='miniswhite'),
        lambda path: tifffile.imwrite(path, DEEP_GREYS, photometric='rgb', bigtiff=True),
        lambda path: Image.fromarray(np.dstack([GREYS, 0 * GREYS])).save(path, 'PNG'),
    ],
)
def test_every_kind_of_file_reads_as_its_clean_twin(tmp_path, save):
    save(tmp_path / 'misnamed.jpg')
    np.testing.assert_array_equal(read_image(tmp_path / 'misnamed.jpg'), np.dstack([GREYS] * 3))


@pytest.mark.parametrize('kept', [0, 0.5])
def test_a_broken_file_is_named(tmp_path, kept):
    path = tmp_path / 'cut.jpg'
    Image.effect_noise((200, 200), 50).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UnreadableImageError, match=r'cut\.jpg'):
        read_image(path)


@pytest.mark.parametrize('orientation', range(1, 9))
@pytest.mark.parametrize('kind', ['PNG', 'TIFF', 'WEBP'])
def test_every_camera_rotation_is_undone(tmp_path, orientation, kind):
    mirrored = np.fliplr(GREYS) if orientation in (2, 4, 5, 7) else GREYS
    turns = {1: 0, 2: 0, 3: 2, 4: 2, 5: 1, 6: 1, 7: 3, 8: 3}[orientation]
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(mirrored, turns)).save(tmp_path / 'a', kind, exif=exif, lossless=True)
    np.testing.assert_array_equal(np.asarray(read_image(tmp_path / 'a'))[..., 0], GREYS)


@pytest.mark.parametrize('kind', ['JPEG', 'PNG', 'GIF', 'TIFF', 'WEBP', 'BMP'])
def test_a_damaged_file_is_read_or_named_and_nothing_else(tmp_path, kind):
    path, random, exif = tmp_path / 'a.jpg', np.random.default_rng(0), Image.Exif()
    exif[0x0112], exif[0x010F] = 6, 'maker'
    Image.fromarray(np.kron(GREYS, np.ones((4, 4), np.uint8))).save(path, kind, exif=exif)
    clean, refused = np.fromfile(path, np.uint8), 0
    for _ in range(100):
        damaged = clean.copy()
        damaged[random.integers(min(len(clean), 200), size=3)] = random.integers(256, size=3)
        damaged.tofile(path)
        try:
            with warnings.catch_warnings(action='ignore'):
                assert read_image(path).mode == 'RGB'
        except UnreadableImageError:
            refused += 1
    assert refused


def test_postscript_is_not_run(tmp_path):
    Image.new('RGB', (4, 4)).save(tmp_path / 'a.jpg', 'EPS')
    with pytest.raises(UnreadableImageError, match='PostScript files are not read'):
        read_image(tmp_path / 'a.jpg')


@pytest.mark.filterwarnings('ignore::PIL.Image.DecompressionBombWarning')
@pytest.mark.parametrize(
    ('side', 'cause'),
    [(14_500, 'truncated'), (17_000, '256 megapixels'), (90_000, '256 megapixels')],
)
def test_only_an_image_past_the_limit_is_refused_by_its_header(tmp_path, side, cause):
    (tmp_path / 'a.pbm').write_bytes(f'P4 {side} {side} '.encode())
    with pytest.raises(UnreadableImageError, match=cause):
        read_image(tmp_path / 'a.pbm')


def photo(width=96, height=64, seed=0):
    blobs = np.random.default_rng(seed).integers(256, size=(4, 6, 3), dtype=np.uint8)
    return Image.fromarray(blobs).resize((width, height), Image.Resampling.BICUBIC)


def encoded(image, kind, **options):
    image.save(stream := BytesIO(), kind, **options)
    return stream.getvalue()


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


def distance(first, second):
    return np.abs(np.subtract(first, second, dtype=int)).mean()


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        (tmp_path / 'file').write_bytes(content)
        return read_image(tmp_path / 'file', **options)

    return run


@pytest.mark.parametrize('library', ['pi_heif', 'pillow_heif'])
def test_heic_is_read_upright_and_a_cut_one_is_named(read, monkeypatch, library):
    monkeypatch.setattr(boxed_formats, 'HEIF_LIBRARY', library)
    sideways = pillow_heif.from_pillow(photo().transpose(Image.Transpose.ROTATE_90))
    sideways.save(stream := BytesIO(), exif=turned().tobytes(), quality=90)
    assert distance(read(stream.getvalue()), photo()) < 4
    assert distance(read(stream.getvalue() + b'data that a phone appended'), photo()) < 4
    with pytest.raises(UnreadableImageError, match='truncated'):
        read(stream.getvalue()[:-20])


def test_a_heic_thumbnail_serves_if_it_is_large_enough(read):
    heic = pillow_heif.from_pillow(photo(256, 192))
    heic.info['thumbnails'] = [128]
    heic.save(stream := BytesIO())
    assert [read(stream.getvalue(), min_side=side).width for side in (96, 97)] == [128, 256]


def test_avif_mpo_and_a_repacked_jpeg_are_read(read):
    assert distance(read(encoded(photo(), 'AVIF')), photo()) < 4
    stereo = encoded(photo(), 'MPO', save_all=True, append_images=[photo(seed=1)], quality=95)
    assert distance(read(stereo), photo()) < 4
    jpeg = encoded(photo(), 'JPEG', exif=turned())
    assert read(imagecodecs.jpegxl_encode_jpeg(jpeg)).tobytes() == read(jpeg).tobytes()


@pytest.mark.parametrize('shape', [(8, 8), (24, 40), (30, 40), (33, 7), (600, 9)])
@pytest.mark.parametrize('container', [False, True])
def test_jpeg_xl_is_held_to_the_limit_by_its_header(read, monkeypatch, shape, container):
    content = imagecodecs.jpegxl_encode(np.zeros(shape, np.uint8), usecontainer=container)
    monkeypatch.setattr(pixels, 'MAX_PIXELS', shape[0] * shape[1])
    assert read(content).size == shape[::-1]
    monkeypatch.setattr(pixels, 'MAX_PIXELS', shape[0] * shape[1] - 1)
    with pytest.raises(UnreadableImageError, match='megapixels'):
        read(content)


def test_camera_raw_is_developed_unless_its_preview_is_large_enough(tmp_path):
    pytest.importorskip('rawpy')
    mosaic = np.full((64, 96), 200, np.uint16)
    mosaic[::2, :48:2] = mosaic[1::2, 49::2] = 3000
    with tifffile.TiffWriter(tmp_path / 'a.DNG') as tiff:
        version = [(50706, 'B', 4, (1, 4, 0, 0))]
        preview, turn = np.full((32, 48, 3), (0, 200, 0), np.uint8), [(274, 'H', 1, 6)]
        tiff.write(preview, compression='jpeg', subfiletype=1, subifds=1, extratags=version + turn)
        pattern = [(33421, 'H', 2, (2, 2)), (33422, 'B', 4, (0, 1, 1, 2)), (50717, 'H', 1, 4095)]
        tiff.write(mosaic, photometric='cfa', extratags=pattern)
    image = read_image(tmp_path / 'a.DNG')
    assert image.size == (64, 96)
    assert [np.argmax(image.getpixel((32, y))) for y in (20, 70)] == [0, 2]
    small = read_image(tmp_path / 'a.DNG', min_side=32)
    assert (small.size, np.argmax(small.getpixel((9, 9)))) == ((32, 48), 1)
    (tmp_path / 'b.nef').write_bytes(bytes(999))
    with pytest.raises(UnreadableImageError, match='LibRaw'):
        read_image(tmp_path / 'b.nef')


@pytest.mark.parametrize('options', [{}, dict(progressive=True), dict(restart_marker_blocks=2)])
def test_a_jpeg_may_lack_its_end_marker_but_none_of_its_picture(read, options):
    for seed in range(12):
        whole = encoded(photo(seed=seed), 'JPEG', quality=95, **options)
        for min_side in (None, 8):
            expected = read(whole, min_side=min_side).tobytes()
            assert read(whole[:-2], min_side=min_side).tobytes() == expected
            for kept in (len(whole) - 12, len(whole) * 2 // 3):
                with pytest.raises(UnreadableImageError, match=r'(?i)truncated'):
                    read(whole[:kept], min_side=min_side)


def png_chunk(kind, body, checksum=None):
    checksum = zlib.crc32(kind + body) if checksum is None else checksum
    return struct.pack('>I', len(body)) + kind + body + struct.pack('>I', checksum)


def test_odd_metadata_loses_neither_the_picture_nor_its_rotation(read):
    sideways, notes = photo().transpose(Image.Transpose.ROTATE_90), PngImagePlugin.PngInfo()
    notes.add_text('workflow', 'x' * 3_000_000, zip=True)
    png, jpeg = (encoded(sideways, kind, exif=turned(), quality=95) for kind in ('PNG', 'JPEG'))
    for content in (
        encoded(sideways, 'PNG', exif=turned(), pnginfo=notes),
        png[:33] + png_chunk(b'tEXt', b'a\0b', checksum=0) + png[33:],
        png[:33] + png_chunk(b'pHYs', b'') + png[33:],
        png[:-12],
        png + b'trailer',
        jpeg[:2] + b'\xff\xe0\0\x06JFIF' + jpeg[2:],
        jpeg[:2] + b'\xff\xed\0\x17Photoshop 3.0\x008BIM\x03\xed\xff' + jpeg[2:],
        encoded(photo(), 'PNG', icc_profile=bytes(2_000_000)),
        encoded(photo(), 'JPEG', quality=95, exif=b'Exif\0\0nonsense', icc_profile=b'nonsense'),
        encoded(photo(), 'WEBP', quality=95, exif=b'Exif\0\0II*\0\xff\xff\xff\xff'),
    ):
        assert distance(read(content), photo()) < 4


@pytest.mark.parametrize('kind', ['PNG', 'TIFF', 'JPEG', 'WEBP'])
def test_a_colour_profile_is_applied_and_no_metadata_is_kept(read, kind):
    # Adobe RGB's (144, 255, 60) is the pure green of sRGB.
    wide = Image.new('RGB', (16, 16), (144, 255, 60))
    profile = imagecodecs.cms_profile('adobergb')
    image = read(encoded(wide, kind, icc_profile=profile, lossless=True, quality=100, comment='x'))
    assert distance(image.getpixel((8, 8)), (0, 255, 0)) < 8
    assert image.info == {}
    usual = encoded(photo(), 'PNG', icc_profile=imagecodecs.cms_profile('srgb'))
    assert read(usual).tobytes() == photo().tobytes()


def test_a_grey_profile_is_applied(read):
    linear = imagecodecs.cms_profile('gray', gamma=1.0)
    image = read(encoded(Image.new('L', (4, 4), 128), 'PNG', icc_profile=linear))
    assert distance(image.getpixel((0, 0)), 188) <= 1


def test_photoshop_and_targa_files_are_read(read, tmp_path):
    header = b'8BPS' + struct.pack('>H6xHIIHH', 1, 1, *GREYS.shape, 8, 1)
    np.testing.assert_array_equal(read(header + bytes(14) + GREYS.tobytes()).convert('L'), GREYS)
    photo().save(tmp_path / 'a.tga')
    assert read_image(tmp_path / 'a.tga').tobytes() == photo().tobytes()


def test_a_cmyk_jpeg_shows_its_colours(read):
    assert distance(read(encoded(photo().convert('CMYK'), 'JPEG', quality=95)), photo()) < 4


# Cyan, red, black, bare paper and half black, in squares that JPEG keeps apart.
INKS = np.array([[[255, 0, 0, 0], [0, 255, 255, 0], [0, 0, 0, 255], [0] * 4, [0, 0, 0, 128]]], 'u1')
INKS = INKS.repeat(16, 0).repeat(16, 1)
PRINTED = [[0, 255, 255], [255, 0, 0], [0] * 3, [255] * 3, [127] * 3]


def separated(bands, **options):
    options = dict(photometric='separated', planarconfig='contig') | options
    tifffile.imwrite(stream := BytesIO(), bands, **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    'encode',
    [
        lambda: encoded(Image.frombytes('CMYK', (80, 16), INKS.tobytes()), 'JPEG', quality=100),
        lambda: imagecodecs.jpeg8_encode(~INKS, 100, colorspace='cmyk', outcolorspace='ycck'),
        lambda: encoded(Image.frombytes('CMYK', (80, 16), INKS.tobytes()), 'JPEG2000'),
        lambda: separated(INKS, compression='lzw'),
        lambda: separated(INKS.astype(np.uint16) * 257),
        lambda: separated(np.moveaxis(INKS, 2, 0), planarconfig='separate'),
        lambda: separated(np.dstack([INKS, INKS[..., 0]]), extrasamples=['unspecified']),
        lambda: (
            struct.pack('>4sH6xHIIHH14x', b'8BPS', 1, 4, 16, 80, 8, 4)
            + np.moveaxis(~INKS, 2, 0).tobytes()
        ),
    ],
)
def test_cmyk_shows_each_ink_in_every_format(read, encode):
    np.testing.assert_allclose(np.asarray(read(encode()))[8, 8::16], PRINTED, atol=2)


@pytest.mark.parametrize('dtype', [np.uint8, np.uint16])
def test_cmyk_with_transparency_is_put_on_a_ground(read, dtype):
    bands = np.dstack([INKS, ~INKS[..., 0]]).astype(dtype) * (np.iinfo(dtype).max // 255)
    image = read(separated(bands, extrasamples=['unassalpha']))
    assert np.asarray(image)[8, 8::16].tolist() == [[255] * 3, *PRINTED[1:]]


@pytest.mark.parametrize('mode', ['RGBA', 'LA', 'P'])
@pytest.mark.parametrize(
    ('fill', 'outline', 'ground'),
    [
        ('white', None, 0),
        (None, 'lightyellow', 0),
        ('lightgrey', None, 0),
        ('black', None, 255),
        ('white', 'black', 255),
        ('navy', 'white', 255),
    ],
)
def test_a_drawing_is_put_on_a_ground_that_shows_it(read, mode, fill, outline, ground):
    drawing = Image.new('RGBA', (64, 64))
    ImageDraw.Draw(drawing).ellipse((8, 8, 56, 56), fill, outline, width=2)
    image = read(encoded(drawing.convert(mode), 'PNG'))
    assert image.getpixel((0, 0)) == (ground,) * 3
    assert np.ptp(np.asarray(image)) > 200


def test_a_large_image_is_shrunk_no_further_than_asked(read):
    content = encoded(photo(2100, 1500), 'BMP')
    assert read(content, min_side=700).size == (1050, 750)
    assert read(content, min_side=800).size == (2100, 1500)


def test_reading_and_scanning_import_nothing_heavy():
    modules = 'focus_mm.datasets.class_names, focus_mm.utils.spreadsheets'
    heavy = "{'torch', 'mmengine', 'pandas', 'scipy', 'cv2', 'tifffile', 'imagecodecs'}"
    code = f'import sys, {modules}; print({heavy} & set(sys.modules))'
    assert subprocess.check_output([sys.executable, '-c', code], text=True).strip() == 'set()'
