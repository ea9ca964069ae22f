"""Runs clang-tidy on every source of a build: `tidy.py BUILD CLANG_TIDY [PATTERN]`."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main() -> int:
    """Prints the findings, and fails if there are any."""
    build, program, *patterns = sys.argv[1:]
    # Each program's kernels are built many times over. One build of them shows their findings.
    repeats = re.compile(r"programs/\w+_(avx2|baseline)_(float|double)\.cpp$|cmake_pch")
    # Clang cannot read GCC's precompiled header.
    database = (Path(build) / "compile_commands.json").read_text()
    database = re.sub(r"-Winvalid-pch -include \S+|-fpch-preprocess", "", database)
    folder = Path(build) / "tidy"
    folder.mkdir(exist_ok=True)
    (folder / "compile_commands.json").write_text(database)
    sources = {entry["file"] for entry in json.loads(database)}
    sources -= {file.replace("_float.cpp", "_double.cpp") for file in sources if "_float." in file}
    wanted = re.compile("|".join(patterns))
    files = sorted(file for file in sources if wanted.search(file) and not repeats.search(file))

    def check(file: str) -> bool:
        options = [f"-p={folder}", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
        command = [program, *options, file]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, files))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
