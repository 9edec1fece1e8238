import numpy as np
import pytest
from PIL import Image

from focus_mm.datasets import CenterView, RandomViews
from focus_mm.datasets.images import OUTPUT_MARKER, UnreadableImageError, find_images, read_image

GREYS = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)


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
        lambda path: Image.fromarray(GREYS).save(path, 'WEBP', lossless=True),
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


def test_search_passes_over_litter_our_output_and_loops(tmp_path):
    wanted = ['a/b/deep.WEBP', 'top.JPG']
    unwanted = ['._top.JPG', '.git/a.png', '__MACOSX/a.png', 'notes.txt', 'out/a.png']
    for name in [*wanted, *unwanted, f'out/{OUTPUT_MARKER}']:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / 'a/loop').symlink_to(tmp_path)
    (tmp_path / 'self').symlink_to(tmp_path / 'self')
    assert find_images(tmp_path) == [tmp_path / name for name in wanted]


def test_center_view_cuts_the_middle_in_rgb(tmp_path):
    image = Image.new('RGB', (300, 100), 'blue')
    image.paste('red', (100, 0, 200, 100))
    image.save(tmp_path / 'wide.png')
    views = CenterView(size=32)(dict(img_path=tmp_path / 'wide.png'))['inputs']
    assert views.shape == (1, 3, 32, 32)
    assert views[0].flatten(1).unique(dim=1).flatten().tolist() == [255, 0, 0]


@pytest.mark.parametrize('size', [(1, 1), (500, 3), (60, 80)])
def test_random_views_follow_their_seeds_at_any_image_size(tmp_path, size):
    Image.effect_noise(size, 60).save(tmp_path / 'a.png')
    views = RandomViews(size=16)(dict(img_path=tmp_path / 'a.png', view_seeds=[1, 2, 1]))['inputs']
    assert views[0].equal(views[2])
    assert views[0].equal(views[1]) == (size == (1, 1))
