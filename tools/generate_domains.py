"""The same as ``focus-mm generate-domains``."""

import sys

from focus_mm.cli import main

if __name__ == '__main__':
    main(['generate-domains', *sys.argv[1:]])
