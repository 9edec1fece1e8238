import argparse
import signal
import sys
import threading
import time
import webbrowser
from contextlib import suppress

from .model_options import add_device_argument
from .result_options import add_result_arguments, describe

TO_CONTINUE = 'Every change was saved.'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    parser.add_argument('--port', type=int, default=0, metavar='N', help='default: a free one')
    parser.add_argument('--no-browser', action='store_true', help='only print the address')
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from focus_mm.discovery import Result
    from focus_mm.review import ReviewServer

    # While the views are written in the background, a request waits this long at each query.
    sys.setswitchinterval(0.0002)
    # So that the views are also brought up to date when the terminal is closed.
    for name in {'SIGTERM', 'SIGHUP'} & signal.Signals.__members__.keys():
        if signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:
            signal.signal(signal.Signals[name], signal.default_int_handler)
    with Result(args.results, args.moved) as result:
        with ReviewServer(result, args.port, args.device) as server, suppress(KeyboardInterrupt):
            print(f'Review: {server.url}')
            print('Every change is saved at once. Press Ctrl+C to stop.', flush=True)
            if not args.no_browser:
                # Some browsers do not return until they are closed.
                threading.Thread(
                    target=webbrowser.open, args=[server.launch_url], daemon=True
                ).start()
            while True:
                time.sleep(60)
        print(describe(result))
        if server.views.failure:
            print(server.views.failure, file=sys.stderr)
