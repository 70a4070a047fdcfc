import os
import resource
import signal

from projects import IN_CLONE, RUN, kill

DIE_AT_THE_WORKBOOK = """
import os, sys
def hook(event, arguments):
    if event == "open" and str(arguments[0]).endswith("-results.xlsx"):
        os.kill(os.getpid(), 9)
sys.addaudithook(hook)
"""


def wait_for(process, words):
    assert any(words in line for line in process.stdout)


def test_one_command_completes_a_run_after_kills_a_rival_and_a_failed_write(original, fresh):
    with fresh.start(*IN_CLONE, "--configfile", "config.yaml") as plain:  # leaves Snakemake's own lock behind
        wait_for(plain, "rule filter_genes:")
        kill(plain)

    with fresh.start(*RUN) as first:
        wait_for(first, "size_factors")
        os.kill(first.pid, signal.SIGSTOP)
        try:
            assert "Another run is writing to results" in fresh.run(fails=True)
        finally:
            os.kill(first.pid, signal.SIGCONT)
        wait_for(first, "accept_inputs")
        kill(first)

    room = (20_000, 20_000)  # bytes a file: too few for genes.tsv
    printed = fresh.run(fails=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room))
    assert "run the same command again" in printed
    finished = original.tables()
    assert all(content == finished[name] for name, (content, _) in fresh.files().items() if name in finished)

    fresh.run()
    assert fresh.tables() == finished
    assert fresh.files().keys() == original.files().keys()


def test_ctrl_c_says_how_to_go_on(fresh):
    # A test run in the background has inherited that Ctrl-C is ignored.
    with fresh.start(*RUN, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        wait_for(run, "read_counts")
        os.killpg(run.pid, signal.SIGINT)
        printed = run.stdout.read()
    assert run.returncode
    assert "Interrupted. The same command completes the run" in printed
    assert "Traceback" not in printed


def test_a_killed_job_is_said_to_be_killed(finished):
    (finished / "sitecustomize.py").write_text(DIE_AT_THE_WORKBOOK)
    environment = os.environ | {"PYTHONPATH": str(finished.folder)}
    printed = finished.run("--forcerun", "workbook", env=environment, fails=True)
    assert "a step was killed" in printed
    assert "Stopped at: workbook." in printed


def test_a_file_that_countflow_did_not_write_is_never_replaced(fresh):
    fresh.configure(fresh.config | {"outdir": "."})
    (fresh / "report.html").write_text("made by another tool")
    assert "would replace 'report.html'" in fresh.run(fails=True)
    assert (fresh / "report.html").read_text() == "made by another tool"


def test_foreign_files_among_the_results_survive_a_rerun(finished):
    mine = ["notes.txt", "analyses/main/figures/mine.png", "expression/tpm.tsv.gz"]
    for name in mine:
        (finished / "results" / name).write_text("mine")
    finished.run("--forcerun", "figures", "expression")
    assert [(finished / "results" / name).read_text() for name in mine] == ["mine"] * 3


def test_an_output_cannot_be_an_input(finished):
    finished.configure(finished.config | {"genes": str(finished / "results/analyses/main/dispersions.tsv")})
    before = finished.files()
    assert "both an input and an output" in finished.run(fails=True)
    assert finished.files() == before
