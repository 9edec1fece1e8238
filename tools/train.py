"""The same as ``focus-mm train``."""

import sys

from focus_mm.cli import main

if __name__ == '__main__':
    main(['train', *sys.argv[1:]])
