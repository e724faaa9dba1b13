import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cmdstanpy
import psutil
import pytest

import mlogit_helpers as mh
from mlogit_helpers.sampling import cmdstan

FIT = "import mlogit_helpers as mh; print(mh.fit('prog ~ write', mh.load_students()).sampler)"


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Use an empty cache and a compiler that copies the real executable. List its calls."""
    real, calls = cmdstan.executable("working"), []

    def compile_stan_file(source, **_):
        calls.append(source)
        time.sleep(0.3)
        return shutil.copy(real, source.with_suffix(""))

    monkeypatch.setenv("MLOGIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cmdstanpy, "compile_stan_file", compile_stan_file)
    return calls


def test_two_first_fits_compile_once_and_say_so(compiles, students, capsys):
    with ThreadPoolExecutor(2) as pool:
        fits = list(pool.map(lambda seed: mh.fit("prog ~ write", students, seed=seed), [1, 2]))
    assert len(compiles) == 1
    assert [fit.n_obs for fit in fits] == [200, 200]
    assert "Compiling working.stan" in capsys.readouterr().err


def test_an_interrupted_compile_leaves_no_broken_cache(compiles, students, monkeypatch):
    def interrupted(source, target):
        Path(target).write_text("half a program")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cmdstanpy, "compile_stan_file", lambda source, **_: source)
        patch.setattr(shutil, "copy", interrupted)
        mh.fit("prog ~ write", students)
    assert mh.fit("prog ~ write", students, seed=1).diagnose().ok


def test_an_edited_program_is_compiled_again(compiles, tmp_path):
    source = tmp_path / "mine.stan"
    for text in ("// one", "// two", "// one"):
        source.write_text(text)
        cmdstan.executable(source)
    assert len(compiles) == 2


@pytest.mark.slow
def test_a_read_only_installation_in_an_awkward_folder_without_activation(tmp_path):
    folder = tmp_path / "研究 (new) folder"
    package = shutil.copytree(Path(mh.__file__).parent, folder / "mlogit_helpers")
    shutil.copytree(mh.stan_file().parent, package / "stan", dirs_exist_ok=True)
    before = {path: path.stat().st_mtime_ns for path in package.rglob("*")}  # root can always write
    bare = {"PATH": os.defpath, "HOME": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", FIT], cwd=folder, env=bare, capture_output=True, text=True
    )
    assert done.stdout == "nuts\n", done.stderr
    assert "Compiling" in done.stderr
    assert {path: path.stat().st_mtime_ns for path in package.rglob("*")} == before


def test_without_cmdstan_the_refusal_says_how_to_install_it(students, tmp_path, monkeypatch):
    monkeypatch.delenv("CMDSTAN", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    with pytest.raises(mh.MlogitError, match="conda install -c conda-forge cmdstan"):
        mh.fit("prog ~ write", students)


def test_a_cache_or_program_that_cannot_work_is_explained(tmp_path, monkeypatch):
    source = tmp_path / "broken.stan"
    source.write_text("model { y ~ normal(0, 1); }")
    monkeypatch.setenv("MLOGIT_CACHE", str(tmp_path))
    with pytest.raises(mh.MlogitError, match=r"(?s)did not compile.*not in scope"):
        mh.stan_model(source)
    monkeypatch.setenv("MLOGIT_CACHE", str(source))
    with pytest.raises(mh.MlogitError, match="Set MLOGIT_CACHE"):
        mh.stan_model(source)


def test_ctrl_c_leaves_no_process_or_file(students_fit, tmp_path):
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
    code += FIT.replace("students())", "students(), chains=9, draws=10**6)")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen(
        [sys.executable, "-c", code], env=environment, stderr=subprocess.PIPE
    ) as python:
        while len(list(tmp_path.glob("*/*.csv"))) < 4:
            assert python.poll() is None
            time.sleep(0.05)
        chains = python.children()
        python.send_signal(signal.SIGINT)  # to Python alone, so it must stop the chains itself
        assert b"KeyboardInterrupt" in python.stderr.read()
    assert len(chains) >= 4
    assert not any(chain.is_running() for chain in chains)
    assert list(tmp_path.iterdir()) == []


def test_import_starts_nothing_heavy():
    code = "import sys, mlogit_helpers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cmdstanpy", "matplotlib", "arviz_stats", "xarray"} & set(loaded)
