"""Coverage-guided fuzzing of one parser. Needs `pip install atheris`.

    python -m tests.fuzz TARGET [SECONDS]

TARGET is a key of `targets.TARGETS`. The run goes on after a finding,
keeps the first input of each kind in .fuzz/TARGET/, and exits 1 if there was any.
"""

import multiprocessing
import os
import random
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

LONGEST_INPUT = 32 << 10
SECONDS_FOR_AN_INPUT = 10


def fuzz(target, seconds, corpus, findings, count):
    kinds = set()
    for number, seed in enumerate(target.seeds()):
        Path(corpus, str(number)).write_bytes(seed)

    def mutate(data, most, seed):
        chance = random.Random(seed)
        return atheris.Mutate(data, most) if chance.random() < 0.3 else target.damage(data, chance)[:most]

    def check(data):
        try:
            target.check(data)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [frame for frame in frames if frame.filename.startswith(os.getcwd())][-1]
            if (kind := f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}") not in kinds:
                kinds.add(kind)
                count.value += 1
                (findings / kind).write_bytes(data)
                print(f"Finding: {findings / kind}: {error!r:.200}", flush=True)

    options = {
        "max_total_time": seconds,
        "max_len": LONGEST_INPUT,
        "timeout": SECONDS_FOR_AN_INPUT,
        "artifact_prefix": f"{findings}/",
        "print_final_stats": 1,
    }
    flags = [f"-{option}={value}" for option, value in options.items()]
    atheris.Setup(["fuzz", *flags, corpus], check, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    with atheris.instrument_imports(include=["metaygn_daemon"]):
        from tests.fuzz.targets import TARGETS
    name, seconds, *_ = (*sys.argv[1:], "180", "")
    if name not in TARGETS or not seconds.isdecimal():
        sys.exit(f"{__doc__}\nThe targets are {', '.join(TARGETS)}.")
    findings, forking = Path(".fuzz", name), multiprocessing.get_context("fork")
    findings.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as corpus:
        os.environ.update(HOME=home, METAYGN_HOME=home, CLAUDE_CONFIG_DIR=home, CODEX_HOME=home)
        count = forking.RawValue("i")
        # libFuzzer ends its process without returning, so it gets one of its own.
        child = forking.Process(target=fuzz, args=(TARGETS[name], seconds, corpus, findings, count))
        child.start()
        child.join()
    sys.exit(bool(child.exitcode or count.value))


main()
