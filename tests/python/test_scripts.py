"""A script gets what the built-in map would give it, or what its executor's own map would."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).with_name("scripts")


def run(script, folder, **variables):
    done = subprocess.run(
        [sys.executable, script],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=240,
        check=False,
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def assert_all_agree(printed):
    seen = json.loads(printed)
    assert len(seen) == 12
    for case, results in seen.items():
        assert "map" in results and results == dict.fromkeys(results, results["builtin"]), case


def test_a_script_gets_what_the_builtin_map_and_its_peers_give(tmp_path):
    maps = "builtin map imap backend pool joblib"
    assert_all_agree(run(SCRIPTS / "everyday.py", tmp_path, MAPS=maps))


def test_so_does_a_notebook(tmp_path):
    managers = pytest.importorskip("jupyter_client.manager")
    manager = managers.KernelManager(transport="ipc", ip=str(tmp_path / "kernel"))
    manager.start_kernel(cwd=tmp_path, env=os.environ | {"MAPS": "builtin map imap backend"})
    client = manager.client()
    client.start_channels()

    def cell(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=240)
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(
            it["content"]["text"] for it in messages if it["content"].get("name") == "stdout"
        )

    try:
        client.wait_for_ready(timeout=120)
        assert_all_agree(cell((SCRIPTS / "everyday.py").read_text()))
        cell("class Status(enum.Enum):\n    OK = 7")
        assert cell("print(MAPS['map'](build, [0])[0][0] is Status.OK)") == "True\n"
        cell("%load_ext autoreload\n%autoreload 2")
        for age, answer in [(20, 1), (0, 2)]:
            module = tmp_path / "edited.py"
            module.write_text(f"def answer(_):\n    return {answer}\n")
            os.utime(module, (module.stat().st_mtime - age,) * 2)
            assert cell("import edited; print(MAPS['map'](edited.answer, [0]))") == f"[{answer}]\n"
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def test_tasks_see_what_an_initializer_has_set(tmp_path):
    seen = json.loads(run(SCRIPTS / "set_up.py", tmp_path))
    set_up = [[100 * number, True, ["loaded", 100]] for number in range(4)]
    for name in ("fork", "spawn", "loky"):
        assert seen[name] == seen[f"{name} itself"]
    for name in ("fork", "spawn", "threads", "map", "pool"):
        assert seen[name] == set_up, name
    assert seen["afterwards"] == seen["builtin"]
    assert seen["pool again"] == [[105, True, ["loaded", 100]]]
    assert [seen[f"{name} reloads"] for name in ("fork", "spawn", "map")] == [0, 0, 0]
    assert seen["fork classes"] and seen["spawn classes"] and seen["counted"] == 50


def test_kept_workers_follow_a_reloaded_module_and_need_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import importlib, pathlib, gridsched\n"
        "for answer in (1, 22):\n"
        "    pathlib.Path('edited.py').write_text(f'def answer(_): return {answer}')\n"
        "    importlib.invalidate_caches()\n"
        "    edited = importlib.reload(importlib.import_module('edited'))\n"
        "    print(gridsched.map(edited.answer, [0]))\n"
        "gridsched.map(print, ['from a worker'])\n"
    )
    assert sorted(run("script.py", tmp_path).splitlines()) == ["[1]", "[22]", "from a worker"]


def test_joblibs_own_backend_still_tracks_its_files(tmp_path):
    (tmp_path / "script.py").write_text(
        "import gridsched, joblib, numpy\n"
        "gridsched.map(abs, [1])\n"
        "array = numpy.ones(10**6)\n"
        "print(sum(joblib.Parallel(2)(joblib.delayed(len)(array) for _ in range(20))))\n"
    )
    assert run("script.py", tmp_path) == "20000000\n"


def test_it_ends_after_openmp_has_run_in_the_parent(tmp_path):
    pytest.importorskip("sklearn")
    (tmp_path / "script.py").write_text(
        "import gridsched\n"
        "from sklearn import datasets, ensemble\n"
        "x, y = datasets.make_classification(200, random_state=0)\n"
        "def fit(rounds):\n"
        "    return ensemble.HistGradientBoostingClassifier(max_iter=rounds).fit(x, y).score(x, y)\n"
        "print([fit(3)] == gridsched.map(fit, [3]))\n"
    )
    assert run("script.py", tmp_path) == "True\n"


def test_tasks_see_the_settings_that_the_script_gave_its_own_modules(tmp_path):
    (tmp_path / "config.py").write_text(
        "import logging, pathlib\n"
        "log, SCALE, OPTIONS, FOLDER = logging.getLogger(), 1, {'shift': 0}, pathlib.Path('a')\n"
        "def shift(options=OPTIONS): return options['shift']\n"
    )
    (tmp_path / "late.py").write_text("NAME = 'old'\n")
    (tmp_path / "lazy.py").write_text(
        "import fractions\n"
        "loaded, model = False, None\n"
        "def get():\n"
        "    global loaded, model\n"
        "    if not loaded: loaded, model = True, fractions.Fraction(1, 2)\n"
        "    return float(model)\n"
    )
    (tmp_path / "script.py").write_text(
        "import pathlib, config, gridsched, late, lazy\n"
        "def task(x):\n"
        "    import late\n"
        "    return x * config.SCALE + config.shift(), config.FOLDER.name, late.NAME, lazy.get()\n"
        "def setup(): config.SCALE = 100\n"
        "lazy.get()\n"
        "config.FOLDER, late.NAME = pathlib.Path('b'), 'new'\n"
        "for config.SCALE, config.OPTIONS['shift'] in [(5, 1), (7, 2)]:\n"
        "    print(*gridsched.map(task, [2], workers=1))\n"
        "with gridsched.Pool(1, initializer=setup) as pool:\n"
        "    config.OPTIONS['shift'] = 3\n"
        "    print(*pool.map(task, [2]))\n"
    )
    expected = [f"({value}, 'b', 'new', 0.5)" for value in (11, 16, 203)]
    assert run("script.py", tmp_path).splitlines() == expected
