"""Does TRL train on the exports, and how many rows does it keep?

    for format in sft kto dpo; do metaygn export --format $format -o rows/$format.jsonl; done
    python benchmarks/trl_training.py rows/*.jsonl

Run it in an environment of its own, with torch and trl. For each file it runs the recipe in
docs/trajectories.md for one step, on a tiny model with random weights. Only a tokenizer is downloaded.
"""

import json
import math
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

import datasets
import transformers
import trl

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
MANUAL = Path(__file__).parent.parent / "docs" / "trajectories.md"
ONE_STEP = {
    "max_steps": 1,
    "per_device_train_batch_size": 2,
    "train_sampling_strategy": "sequential",
    "use_cpu": True,
    "bf16": False,
    "save_strategy": "no",
    "disable_tqdm": True,
}


def save_tiny_model(folder: Path) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(TOKENIZER)
    # Its own template has the same markers, but drops tool calls.
    tokenizer.chat_template = (Path(trl.__file__).with_name("chat_templates") / "qwen2_5.jinja").read_text()
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=65536,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def method_of(row: dict[str, object]) -> str:
    if "chosen" in row:
        return "DPO"
    return "KTO" if "label" in row else "SFT"


def recipe() -> str:
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    return next(block for block in blocks if "SFTTrainer" in block)


def measure(path: Path, model: Path) -> str:
    rows = sorted(path.read_bytes().splitlines(keepends=True), key=len)  # the step takes the cheapest
    method, copy = method_of(json.loads(rows[0])), model / f"rows-{path.name}"
    copy.write_bytes(b"".join(rows))
    code = recipe().replace("SFT", method).replace("sft.jsonl", str(copy)).replace("MODEL", repr(str(model)))
    code = code.replace("Config(", "Config(**one_step, ")
    one_step = ONE_STEP | {"output_dir": str(model / "output")}
    names = {"one_step": one_step}
    exec(code, names)
    trainer = names["trainer"]
    loss = trainer.state.log_history[-1]["train_loss"]
    if trainer.state.global_step != 1 or not math.isfinite(loss):
        sys.exit(f"{path}: the step failed")
    result = f"{path.name}: {method} kept {len(trainer.train_dataset)} of {len(rows)} rows, loss {loss:.2f}"
    if method != "SFT":
        return result
    tokens = [len(ids) for ids in trainer.train_dataset["input_ids"]]
    exec(code.replace("max_length=None", "").replace("trainer.train()", ""), names)
    return (
        f"{result}; tokens: median {median(tokens):,.0f}, longest {max(tokens):,}, "
        f"{sum(count > 1024 for count in tokens)} rows over 1,024; "
        f"the default max_length keeps {len(names['trainer'].train_dataset)}"
    )


def main() -> None:
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as folder:
        save_tiny_model(Path(folder))
        for name in sys.argv[1:]:
            print(f"trl {trl.__version__}, {measure(Path(name), Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
