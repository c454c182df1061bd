"""Makes the record of a release: the files that it stores, and what the probes observe of it."""

import argparse
import json
import math
import re
import shutil
import struct
import tempfile
from pathlib import Path

from check import RECORDS, observe
from probes import ENCODINGS, PROBES, PROGRAMS, REGRESSION, SMALL, Build

# Every setting is away from its default, so that a reader which drops one is found out.
MACHINE = """format = 1
[about]
note = Größe für Übungen
[machine]
array = 6x10  # rows and columns
  Banks : 8
sram_kib = 256
acc_rows = 64
lanes = 4
bus_bytes = 16
weight_ports = 2
; The memory
[memory]
dram_bytes_per_cycle = 3.25
dram_latency = 17
overlap = off
weights = sram
activations = sram
weight_bits = 4
clock_mhz = 750
"""
LAYERS = 'Layer name;M;N;K;\nRückgrat;9;12;10;\n\n"a; b";2;4;6;\n'
SCALESIM = """[architecture_presets]
ArrayHeight: 8
ArrayWidth: 4
IfmapSramSzkB: 32
FilterSramSzkB: 16
OfmapSramSzkB: 16
Dataflow: ws
Bandwidth: 12
[run_presets]
InterfaceBandwidth: USER
"""


def write_matrix(path: Path, rows: int, cols: int) -> None:
    header = f"{{'descr': '|i1', 'fortran_order': False, 'shape': ({rows}, {cols}), }}"
    values = bytes(i * 37 % 256 for i in range(rows * cols))
    path.write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + f"{header:117}\n".encode() + values)


def write_checkpoint(folder: Path) -> None:
    """A Llama of one layer, 8 wide, with 16 tokens."""
    config = {"model_type": "llama", "hidden_size": 8, "intermediate_size": 12, "vocab_size": 16}
    config |= {"num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 16}
    layer = {f"self_attn.{name}_proj": [8, 8] for name in "qkvo"}
    layer |= {"mlp.gate_proj": [12, 8], "mlp.up_proj": [12, 8], "mlp.down_proj": [8, 12]}
    layer |= {"input_layernorm": [8], "post_attention_layernorm": [8]}
    shapes = {"model.embed_tokens": [16, 8], "model.norm": [8], "lm_head": [16, 8]}
    shapes |= {f"model.layers.0.{name}": shape for name, shape in layer.items()}
    header, data = {}, b""
    for name, shape in shapes.items():
        start = len(data)
        for i in range(math.prod(shape)):
            data += struct.pack("<e", ((start + i) ** 2 % 101 - 50) / 128 + (len(shape) == 1))
        offsets = [start, len(data)]
        header[f"{name}.weight"] = {"dtype": "F16", "shape": shape, "data_offsets": offsets}
    text = json.dumps(header).encode()
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config) + "\n")
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)


def write_inputs(build: Build) -> None:
    """What users write themselves."""
    work = build.work
    for encoding in ENCODINGS:
        (work / f"machine-{encoding}.ini").write_text(MACHINE, encoding, newline="\r\n")
        (work / f"layers-{encoding}.csv").write_text(LAYERS, encoding, newline="\r\n")
    (work / "scalesim.cfg").write_text(SCALESIM)
    (work / "tokens.txt").write_text("3 1 4 1 5\n")
    write_matrix(work / "a.npy", 3, 5)
    write_matrix(work / "w.npy", 5, 4)
    write_checkpoint(work / "checkpoint")
    shutil.copytree(build.tree / "examples/arrays", work / "arrays")
    shutil.copy(build.tree / "examples/topologies/small-cnn.csv", work)
    shutil.copy(build.tree / "harness/api/systole.h", work)
    shutil.copy(RECORDS / "client.c", work)
    for function in re.findall(r"^SYSTOLE_API [^(]*?(\w+\()", build.text("systole.h"), re.M):
        if function not in build.text("client.c"):
            raise SystemExit(f"tests/release/client.c must call {function})")


def write_results(build: Build) -> None:
    """What the release writes."""
    (build.work / "programs").mkdir()
    for name, line in PROGRAMS.items():
        build.systole(f"run {line} --dump-program --out out/{name}")
        (build.work / f"out/{name}/program.txt").rename(build.work / f"programs/{name}.txt")
    build.systole(f"run gemm --m 2 --n 3 --k 3 {SMALL} --set dram_latency=2 --trace --out run")
    for shard in 0, 1:
        sweep = f"sweep gemm --m 1,6 --n 7 --k 4 {SMALL} --jobs 1"
        build.systole(f"{sweep} --shard {shard}/2 --out sweep-{shard}")
        build.systole(f"{REGRESSION} --shard {shard}/2 --out regress-{shard}")
    build.systole("merge sweep-0 sweep-1 --out sweep")
    shutil.copy(build.tree / "golden/baseline.txt", build.work)
    shutil.rmtree(build.work / "out")
    # Replay commands hold the paths of whoever makes the record.
    for path in filter(Path.is_file, build.work.rglob("*")):
        data = path.read_bytes().replace(bytes(build.work), b"/home/user")
        path.write_bytes(data.replace(bytes(build.tree), b"/opt/systole"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the release, which names the record's folder")
    parser.add_argument("tree", type=Path, help="its sources, after `make all library`")
    arguments = parser.parse_args()
    tree, record = arguments.tree.resolve(), RECORDS / arguments.name
    with tempfile.TemporaryDirectory() as scratch:
        build = Build(tree, tree / "build", Path(scratch).resolve())
        write_inputs(build)
        write_results(build)
        shutil.rmtree(record, ignore_errors=True)
        shutil.copytree(scratch, record / "stored")
    sections = []
    for probe in PROBES:
        facts = observe(probe, tree, tree / "build", arguments.name)
        lines = [f"  {json.dumps(fact)}: {json.dumps(value)}" for fact, value in facts.items()]
        sections.append(f'"{probe.__name__}": {{\n' + ",\n".join(lines) + "\n}")
    (record / "facts.json").write_text("{\n" + ",\n".join(sections) + "\n}\n")


if __name__ == "__main__":
    main()
