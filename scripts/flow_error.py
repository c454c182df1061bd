"""Measures the fast prediction's error against the exact one, which equals the RTL.

The cases are seeded, and long enough that `--backend predict` leaves repeats out of them.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Summary = dict[str, Any]

MACHINES = [
    "--array 8x8",
    "--array 12x14",
    "--array 16x16",
    "--array 32x32",
    "--array 64x16",
    "--array 128x128",
    "--machine tpu-v1",
    "--machine tpu-v5e",
]
SETTINGS: dict[str, list[object]] = {
    "banks": [1, 2, 4, 8, 32],
    "sram_kib": [64, 256, 4096],
    "acc_rows": [64, 2048],
    "weight_ports": [2, 4],
    "dram_bytes_per_cycle": [2.5, 16, 32],
    "dram_latency": [8, 300, 2000],
    "overlap": ["off"],
    "weight_bits": [4],
}


def size(dice: random.Random, low: int, high: int) -> int:
    return round(2 ** dice.uniform(low, high))


def draw_work(dice: random.Random, folder: Path) -> str:
    kind = dice.choice(["layer", "layer", "layer", "tiles", "gemm", "topology"])
    if kind == "gemm":
        return f"gemm --m {size(dice, 0, 14)} --n {size(dice, 6, 13)} --k {size(dice, 6, 14)}"
    if kind == "topology":
        layers = [[size(dice, 2, 12), size(dice, 4, 11), size(dice, 4, 11), size(dice, 0, 5)]]
        layers += [[size(dice, 4, 9) for _ in "MNK"] + [size(dice, 0, 7)]]
        rows = [",".join(map(str, layer)) for layer in layers]
        path = folder / f"{'_'.join(rows)}.csv"  # so that the printed case tells its shapes
        path.write_text("Layer,M,N,K,Count\n" + "".join(f"fc,{row}\n" for row in rows))
        return f"topology {path}"
    model = dice.choice(["bert-base", "gpt2", "smollm2-135m", "llama2-7b"])
    decodes = model != "bert-base" and dice.random() < 1 / 3
    phase, batch = ("decode", size(dice, 0, 7)) if decodes else ("prefill", size(dice, 0, 2))
    work = f"{kind} --model {model} --phase {phase} --seq {size(dice, 5, 12)} --batch {batch}"
    return work + (" --experts 8 --top-k 2" if kind == "tiles" and dice.random() < 1 / 2 else "")


def draw_case(dice: random.Random, folder: Path) -> str:
    case = f"{draw_work(dice, folder)} {dice.choice(MACHINES)}"
    for key, values in SETTINGS.items():
        if dice.random() < 1 / 4:
            case += f" --set {key}={dice.choice(values)}"
    return case


def predict(systole: str, case: str, predictor: str) -> Summary:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--backend", "predict", "--predictor", predictor, "--json", "--out", folder]
        command = [systole, "run", *case.split(), *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{case}: {done.stderr}")
    summary: Summary = json.loads(done.stdout)
    return summary


def errors_of(fast: Summary, exact: Summary) -> dict[str, float]:
    """Percentages: of the figure itself, or of the run's cycles for a part of them."""

    def of_itself(name: str) -> float:
        return float(100 * abs(fast[name] - exact[name]) / max(exact[name], 1))

    def of_cycles(pairs: list[tuple[int, int]]) -> float:
        return float(100 * max(abs(a - b) for a, b in pairs) / exact["cycles"])

    states = exact["cycles_by_state"]
    ops = zip(fast["ops"], exact["ops"], strict=True)
    return {
        "cycles": of_itself("cycles"),
        "worst state": of_cycles([(fast["cycles_by_state"][s], states[s]) for s in states]),
        "worst op": of_cycles([(a["cycles"], b["cycles"]) for a, b in ops]),
        "macs": of_itself("macs"),
        "array_cycles": of_itself("array_cycles"),
        "vector_cycles": of_itself("vector_cycles"),
        "dram_read_bytes": of_itself("dram_read_bytes"),
        "bank_conflicts": of_itself("bank_conflicts"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systole", default="build/systole")
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--longest", type=float, default=40e6, help="cycles of a case")
    arguments = parser.parse_args()
    if arguments.cases < 1:
        parser.error("--cases must be at least 1")
    dice = random.Random(arguments.seed)
    rows: list[dict[str, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        while len(rows) < arguments.cases:
            case = draw_case(dice, Path(folder))
            fast = predict(arguments.systole, case, "auto")
            if fast["predictor"] != "flow" or fast["cycles"] > arguments.longest:
                continue
            exact = predict(arguments.systole, case, "cycle")
            rows.append(errors_of(fast, exact))
            print(f"{fast['cycles'] / exact['cycles'] - 1:+7.2%}  {case}", flush=True)
    print(f"\n{'error':16}{'median':>9}{'mean':>9}{'largest':>9}")
    for name in rows[0]:
        errors = [row[name] for row in rows]
        figures = (statistics.median(errors), statistics.mean(errors), max(errors))
        print(f"{name:16}" + "".join(f"{figure:8.2f}%" for figure in figures))


if __name__ == "__main__":
    main()
