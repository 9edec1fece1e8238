"""The same as ``focus-mm test``."""

import sys

from focus_mm.cli import main

if __name__ == '__main__':
    main(['test', *sys.argv[1:]])
