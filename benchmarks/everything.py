"""Run every benchmark in turn, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = "learning solve studies linear targets logs defaults intervals decisions deep"

if __name__ == "__main__":
    for name in BENCHMARKS.split():
        print(f"\n===== {name} =====", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
