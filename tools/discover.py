"""The same as ``focus-mm discover``."""

import sys

from focus_mm.cli import main

if __name__ == '__main__':
    main(['discover', *sys.argv[1:]])
