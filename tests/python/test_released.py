import shutil
import subprocess
import sys
from pathlib import Path

RELEASE = Path(__file__).parents[1] / "released" / "0.2.0"


def test_the_programs_of_release_0_2_0_work(tmp_path):
    shutil.copytree(RELEASE / "inputs", tmp_path, dirs_exist_ok=True)
    program = [sys.executable, RELEASE / "python" / "program.py"]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr
