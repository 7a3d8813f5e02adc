"""Call a command's entry point as a new process would, without the cost of starting one."""

import gc
import io
import os
import subprocess
import sys
import tempfile
import threading
from unittest import mock

from goodvibes_memory import commands, hook

ENTRY_POINTS = {"gv-memory": commands.main, "gv-memory-hook": hook.main}
READ_AT_START = ("PYTHON", "LC_", "LANG", "TZ", "HF_")


def is_possible(variables):
    """Threads would share one folder and one environment, and Python reads some variables only as it starts."""
    is_alone = threading.current_thread() is threading.main_thread()
    return is_alone and not any(name.startswith(READ_AT_START) for name in variables)


def run(command, *, cwd, env, input):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    folder, thresholds, code = os.getcwd(), gc.get_threshold(), 0
    with tempfile.TemporaryFile("w+", encoding="utf-8") as stdin:
        stdin.write(input)
        stdin.seek(0)
        os.chdir(cwd)
        try:
            with (
                mock.patch.dict(os.environ, env),
                mock.patch.multiple(sys, argv=command, stdin=stdin, stdout=out, stderr=err),
            ):
                ENTRY_POINTS[os.path.basename(command[0])]()
        except SystemExit as exit:
            code = exit.code or 0
        finally:
            os.chdir(folder)
            gc.enable()
            gc.set_threshold(*thresholds)
    texts = (stream.buffer.getvalue().decode().replace("\r\n", "\n") for stream in (out, err))
    return subprocess.CompletedProcess(command, code, *texts)
