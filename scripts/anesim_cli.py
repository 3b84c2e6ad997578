"""Runs the built program for the other scripts."""

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build" / "anesim"

Result = dict[str, Any]


def run(*arguments: object) -> Result:
    """The result of `anesim run ARGUMENTS`. A refusal ends the script with its message."""
    command = [str(PROGRAM), "run", *map(str, arguments), "--json", "-"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr.strip())
    result: Result = json.loads(done.stdout)
    return result
