"""Tell pictures from other files, by their names and their first bytes."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

HEAD_SIZE = 256
"""So many bytes are enough for :func:`sniff`."""


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f'.{name}' for name in names.split())


JPEG_SUFFIXES = _suffixes('jpg jpeg jpe jfif jif pjpeg mpo jps')
RAW_SUFFIXES = _suffixes(
    '3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 '
    'srf srw'
)
IMAGE_SUFFIXES = (
    JPEG_SUFFIXES
    | RAW_SUFFIXES
    | _suffixes(
        'png apng gif webp avif avifs heic heics heif heifs hif jxl tif tiff btf jp2 j2k j2c jpf '
        'jpx bmp dib pnm ppm pgm pbm psd ico tga pcx qoi dds sgi'
    )
)
"""Of the formats that are read. Camera RAW needs the extra ``raw``."""
UNREAD_SUFFIXES = _suffixes(
    'svg svgz eps ps ai pdf wmf emf cdr xcf kra ora psb afphoto djvu exr hdr pfm pam jxr wdp hdp '
    'bpg flif jls pict pct icns cur xbm xpm ras wbmp ktx ktx2 x3f gpr dcm dicom nii nrrd mha fits '
    'fit fts czi nd2 lif lsm oib vsi svs ndpi mrxs dm3 dm4 mrc ecw sid'
)
"""Of formats that hold pictures, and that no decoder of ours opens."""
OTHER_SUFFIXES = _suffixes('txt json xml csv xmp aae yaml yml md html npy npz mat pt pkl mp4 mov')
"""Of files that are no pictures, and that may lie beside every one. They are never opened."""

# Pillow's names. It has other decoders, one of which runs Ghostscript.
_SIGNATURES = {
    'JPEG': rb'\xff\xd8\xff',
    'PNG': rb'\x89PNG',
    'GIF': rb'GIF8[79]a',
    'WEBP': rb'RIFF.{4}WEBP',
    'TIFF': rb'II[*+]\0|MM\0[*+]',
    'AVIF': rb'.{4}ftyp(?:m[is]f1(?:.{4}){1,3})?avi[fs]',
    'HEIF': rb'.{4}ftyp(?:he[iv][cxms]|m[is]f1)',
    'JXL': rb'\xff\x0a|\0\0\0\x0cJXL ',
    'JPEG2000': rb'\xff\x4f\xff\x51|\0\0\0\x0cjP  ',
    'BMP': rb'BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0',
    'PPM': rb'P[1-6]\s+[#\d]',
    'PSD': rb'8BPS',
    'ICO': rb'\0\0\x01\0[\x01-\x40]\0.{3}\0[\0\x01]\0',
    'PCX': rb'\x0a[\0\x02\x03\x05]\x01[\x01\x02\x04\x08]',
    'QOI': rb'qoif',
    'DDS': rb'DDS \x7c',
    'SGI': rb'\x01\xda[\0\x01][\x01\x02]',
}
_UNREAD_SIGNATURES = {
    'SVG': rb'(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<svg',
    'PDF': rb'%PDF-',
    'PostScript': rb'%!PS',
    'DICOM': rb'.{128}DICM',
    'FITS': rb'SIMPLE  =',
    'OpenEXR': rb'\x76\x2f\x31\x01',
    'Radiance': rb'#\?RADIANCE',
    'XCF': rb'gimp xcf',
}
UNREAD_FORMATS = frozenset(_UNREAD_SIGNATURES)
_ANY_SIGNATURE = re.compile(
    b'|'.join(
        b'(?P<%s>%s)' % (name.encode(), signature)
        for name, signature in (_SIGNATURES | _UNREAD_SIGNATURES).items()
    ),
    re.DOTALL,
)


def sniff(head: bytes) -> str | None:
    """Name the picture format of a file that begins with ``head``, if it has one."""
    match = _ANY_SIGNATURE.match(head)
    return match and match.lastgroup


def suffix_of(name: str) -> str:
    """Return the last extension in lower case, faster than ``pathlib`` does."""
    _, dot, extension = name.rpartition('.')
    return f'.{extension.lower()}' if dot else ''


def without_suffixes(path: Path) -> Path:
    """Return what an image's path shares with those of its copies in other formats."""
    while path.suffix.lower() in IMAGE_SUFFIXES:
        path = path.with_suffix('')
    return path


def why_unread(format_name: str) -> str:
    return f'{format_name} files are not read; export it as PNG or TIFF'


@cache
def why_no_raw() -> str | None:
    """Say what is missing for camera RAW, if anything is."""
    if find_spec('rawpy'):
        return None
    return 'camera RAW needs an extra; in the focus-mm folder, run: pip install ".[raw]"'
