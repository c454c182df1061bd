"""Writes from_transformers.json: the first logits, or the start of the embedding, that
`transformers` gives in float32 for each folder of tiny_checkpoint.h. `make fixtures` runs it."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import transformers

TABLE = Path(__file__).with_suffix(".json")
PROMPT = [3, 39, 0, 17, 17, 8, 25]  # kPrompt in checkpoint_test.cpp
LAST_DIGIT = 2e-6  # processors differ in how they round float32 sums


def first_values(folder: Path) -> list[float]:
    tokens = torch.tensor([PROMPT])
    if transformers.AutoConfig.from_pretrained(folder).model_type == "bert":
        values = transformers.AutoModel.from_pretrained(folder)(tokens)[0][0].mean(dim=0)
    else:
        values = transformers.AutoModelForCausalLM.from_pretrained(folder)(tokens).logits[0, -1]
    return [round(value, 6) for value in values[:5].tolist()]


def differs(ours: list[float], theirs: list[float]) -> bool:
    return len(ours) != len(theirs) or not all(
        math.isclose(a, b, abs_tol=LAST_DIGIT) for a, b in zip(ours, theirs, strict=True)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("writer", type=Path, help="the program of write_checkpoints.cpp")
    parser.add_argument("--check", action="store_true", help="fail if the file would change")
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as parent:
        subprocess.run([options.writer.resolve()], cwd=parent, check=True)
        table = {folder.name: first_values(folder) for folder in sorted(Path(parent).iterdir())}
    if options.check:
        stored = json.loads(TABLE.read_bytes())
        for name in stored | table:
            if differs(stored.get(name, []), table.get(name, [])):
                sys.exit(f"{TABLE}: {name} is out of date. Run `make fixtures`")
    else:
        rows = ",\n".join(f'  "{name}": {values}' for name, values in table.items())
        TABLE.write_text(f"{{\n{rows}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
