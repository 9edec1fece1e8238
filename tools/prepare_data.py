"""The same as ``focus-mm prepare-data``."""

import sys

from focus_mm.cli import main

if __name__ == '__main__':
    main(['prepare-data', *sys.argv[1:]])
