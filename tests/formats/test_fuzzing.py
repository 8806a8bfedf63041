import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_damaged_files_end_in_a_result_or_one_line():
    script = Path(__file__).with_name("fuzzing.py")
    ended = subprocess.run([sys.executable, script, "400", "0"], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert all(counts["read"] and counts["refused"] for counts in json.loads(ended.stdout).values())
