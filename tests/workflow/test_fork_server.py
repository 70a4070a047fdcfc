import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest

from countflow.workflow.fork_server import PRELOADED, ForkServer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux only")


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server, and gives a function that runs source code as one of its jobs."""
    monkeypatch.chdir(tmp_path)
    servers = []

    def start(*modules):
        servers.append(server := ForkServer(modules))

        def run(source, **environment):
            script = tmp_path / f"{abs(hash(source))}.py"
            script.write_text(f"import os, pathlib, sys, time\n{source}")
            return server.run(str(script), environment)

        return run

    yield start
    for server in servers:
        server.close()


def test_a_job_ends_as_its_own_interpreter_would(serve):
    run = serve()
    sources = ["pass", "sys.exit(3)", "1 / 0", "os.kill(os.getpid(), 9)", "sys.exit(__name__ != '__main__')"]
    assert [run(source) for source in sources] == [0, 3, 1, -signal.SIGKILL, 0]


def test_a_job_leaves_nothing_to_the_next(serve):
    run = serve()
    assert run("sys.left = 1; sys.exit(int(os.environ['GIVEN']))", GIVEN="7") == 7
    assert run("sys.exit(hasattr(sys, 'left') or 'GIVEN' in os.environ)") == 0


def test_jobs_run_side_by_side_and_each_caller_gets_its_own_answer(serve):
    run = serve()
    meet = (
        "os.mkdir('at{0}')\nwhile len(list(pathlib.Path().glob('at*'))) < 4: time.sleep(0.01)\nsys.exit({0})"
    )
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, map(meet.format, range(4)))) == [0, 1, 2, 3]


def test_ctrl_c_stops_a_job_and_not_the_server(serve):
    run = serve()
    assert run("os.kill(os.getppid(), 2); os.kill(os.getpid(), 2); time.sleep(60)") == 130
    assert run("pass") == 0


def test_jobs_fail_and_do_not_hang_once_the_server_is_killed(serve):
    run = serve()
    assert run("os.kill(os.getppid(), 9)") == run("pass") == -signal.SIGKILL


def test_a_file_in_the_working_directory_cannot_replace_a_library(serve):
    Path("colorsys.py").write_text("")
    assert serve("colorsys")("import colorsys; colorsys.rgb_to_hls") == 0


def test_the_server_loads_what_jobs_need_and_still_has_one_thread(serve):
    assert all(map(find_spec, PRELOADED))
    run, deadline = serve("no_such_module", *PRELOADED), time.monotonic() + 300
    while run(f"sys.exit('{PRELOADED[-1]}' not in sys.modules)"):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert run(f"sys.exit(len(set({PRELOADED}) - set(sys.modules)))") == 0
    assert run("sys.exit(len(os.listdir(f'/proc/{os.getppid()}/task')))") == 1
    assert run("import pyarrow; sys.exit(pyarrow.cpu_count())", OMP_NUM_THREADS="5") == 5
