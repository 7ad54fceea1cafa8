"""How often recall speaks on real prompts, and a sample of its pointers to judge.

    python benchmarks/unasked_recall.py PAYLOADS

PAYLOADS is one file of hook payloads, with the sessions one after another.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import METAYGN

SAMPLE = 30


def main(path):
    payloads = [json.loads(line) for line in Path(path).read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        environment = {"PATH": os.environ["PATH"], "HOME": "/home/dev", "METAYGN_HOME": scratch}
        lines = subprocess.check_output([METAYGN, "replay", path, "--json"], env=environment).splitlines()
    prompts, spoken, pointers = 0, 0, []
    for payload, line in zip(payloads, map(json.loads, lines), strict=True):
        prompts += "prompt" in payload
        for said in line["interventions"]:
            if said["kind"] == "recall":
                spoken += 1
                prompt = " ".join(payload.get("prompt", "").split())
                pointers += [
                    (prompt, pointer) for pointer in said["text"].split("\n")[1:] if pointer[0].isdigit()
                ]
    for prompt, pointer in random.Random(0).sample(pointers, min(SAMPLE, len(pointers))):
        print(f"{prompt[:200]}\n    {pointer}")
    print(
        f"Recall spoke on {spoken} of {prompts} prompts ({spoken / prompts:.1%}), {len(pointers)} pointers."
    )


if __name__ == "__main__":
    main(sys.argv[1])
