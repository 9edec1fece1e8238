"""Give each run a process of its own, so that no crash or leak reaches the next."""

import gc
import multiprocessing
import os
import sys
import traceback
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from mmengine import Config
from mmengine.utils import import_modules_from_strings

from focus_mm.engine.checkpoints import list_checkpoints
from focus_mm.engine.config.completion import drop_validation
from focus_mm.engine.config.machine import add_token_cache
from focus_mm.engine.experiments import test, train
from focus_mm.engine.output_folders import mark_if_new
from focus_mm.errors import InputError
from focus_mm.utils.devices import choose_device
from focus_mm.utils.memory import keep_freed_memory

from .runs import Run

_TAKEN, _INTERRUPTED = 75, 130


def launch(run: Run, device: str | None = None) -> str:
    """Train and test a run, or finish doing so. Return its state, or ``running elsewhere``."""
    process = _processes().Process(target=_work, args=(run, device))
    mark_if_new(run.train_dir.parents[1])
    mark_if_new(run.train_dir.parent)
    run.test_dir.mkdir(parents=True, exist_ok=True)
    process.start()
    try:
        process.join()
    finally:
        if process.is_alive():
            process.terminate()
    if process.exitcode == _TAKEN:
        return 'running elsewhere'
    if process.exitcode == _INTERRUPTED:
        raise KeyboardInterrupt
    if run.state == 'not run':
        _record_failure(run, f'Its process ended with code {process.exitcode}. Out of memory?')
    return run.state


def _processes() -> Any:
    """Fork from a server that has done the imports, and has started no thread."""
    # Importing mmengine starts a GPU's driver, which does not survive a fork.
    if sys.platform != 'linux' or torch.cuda.is_available():
        return multiprocessing.get_context('spawn')
    context = multiprocessing.get_context('forkserver')
    context.set_forkserver_preload(
        [__name__, 'focus_mm.engine.runner', 'focus_mm.methods', 'torch._dynamo']
    )
    return context


def _work(run: Run, device: str | None) -> None:
    keep_freed_memory(choose_device(device))
    # mmengine's collections would walk, and so copy, all the memory shared with the server.
    gc.freeze()
    # The system frees the lock when its holder dies, so a killed run leaves none behind.
    lock = FileLock(run.train_dir / 'lock')
    try:
        lock.acquire(timeout=0)
    except Timeout:
        sys.exit(_TAKEN)
    if run.state == 'finished':
        return
    run.failure_file.unlink(missing_ok=True)
    _print_to(run.log_file)
    try:
        test(_config(run.test_config, run.test_dir, device), _checkpoint(run, device))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    # Whatever it is, the other runs go on.
    except Exception as error:
        traceback.print_exc()
        cause = str(error) if isinstance(error, InputError) else f'{type(error).__name__}: {error}'
        _record_failure(run, cause.strip().splitlines()[-1])
        return
    if run.state != 'finished':
        _record_failure(run, 'Its test_evaluator wrote no results.json. Use one of our metrics.')


def _print_to(file: Path) -> None:
    """Send there what this process prints from now on, and what its libraries and children do."""
    log = file.open('a', buffering=1, encoding='utf-8', errors='backslashreplace')
    for descriptor in (1, 2):
        os.dup2(log.fileno(), descriptor)
    # On Windows the old streams write to the console by a way that a file does not allow.
    sys.stdout = sys.stderr = log


def _checkpoint(run: Run, device: str | None) -> Path | None:
    """Return the finished checkpoint, training if need be. A model without a head has none."""
    if not run.train_config['model'].get('head'):
        return None
    cfg = _config(run.train_config, run.train_dir, device)
    drop_validation(cfg)
    if list_checkpoints(run.train_dir):
        cfg.update(resume=True, load_from=None)
    return train(cfg)


def _config(settings: dict[str, Any], work_dir: Path, device: str | None) -> Config:
    cfg = Config(settings | dict(work_dir=str(work_dir), device=device or settings.get('device')))
    import_modules_from_strings(**cfg.get('custom_imports', dict(imports=None)))
    # A lone run would not keep the test images' tokens. Here the next run reads them.
    add_token_cache(cfg, across_runs=True)
    return cfg


def _record_failure(run: Run, cause: str) -> None:
    run.failure_file.write_text(cause, encoding='utf-8', errors='backslashreplace')
