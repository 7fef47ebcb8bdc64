"""Python in a process of its own that need not import its libraries first, which is most of a short command's time."""

import atexit
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

# None of these reads Django's settings, so each process still opens its own store.
LIBRARIES = """pytest typer.main pydantic.types rich.progress chardet langcodes regex requests pandas evalsuite.analysis
    django.db.migrations.executor django.db.models django.core.handlers.wsgi django.template.defaulttags"""

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(LIBRARIES.split())


def run_forked(command, env, cwd):
    """As `subprocess.run` of a Python script or of `python -m`, with its output captured as text."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "out"), Path(folder, "err")
        process = _context.Process(target=_run, args=(command, env, cwd, outputs))
        process.start()
        try:
            process.join(600)
            assert process.exitcode is not None, "It never ended."
        finally:
            process.kill()
        return subprocess.CompletedProcess(command, process.exitcode, *(file.read_text("utf-8") for file in outputs))


def _run(command, env, cwd, outputs):
    for descriptor, file in enumerate(outputs, 1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), descriptor)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    run, sys.argv = (runpy.run_module, command[2:]) if command[0] == sys.executable else (runpy.run_path, command)
    try:
        run(sys.argv[0], run_name="__main__")
    finally:
        # A forked process would skip them.
        atexit._run_exitfuncs()
