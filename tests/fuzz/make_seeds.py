"""Writes the corpus's binary seeds. The others are text that was typed. `make fixtures` runs it."""

import argparse
import io
import json
import struct
import sys
import zipfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "icarus"))
from assembler import pack  # noqa: E402

CORPUS = Path(__file__).with_name("corpus")


def store() -> bytes:
    """Every field differs from its neighbours."""
    waits = {"wait_load": 255, "wait_matmul": 255, "wait_vector": 2, "wait_store": 255}
    return pack("header", opcode="store", words=4, op=3, **waits) + pack(
        "transfer",
        dram=0x123456789ABC,
        rows=5,
        dram_pitch=7,
        sram=9,
        sram_pitch=11,
        bytes=13,
        traffic="kv_cache",
    )


def vector() -> bytes:
    """One element, one input and one step. Its operands and its step are five words of zeros."""
    extent = pack("vector", rows=1, cols=1, inputs=1, steps=1)
    return pack("header", opcode="vector", words=8) + extent + bytes(5 * 8)


def npy(version: int, kind: str, by_columns: bool, shape: tuple[int, int], data: bytes) -> bytes:
    """Without the padding of numpy.save, which would only waste the fuzzer's mutations."""
    header = f"{{'descr': '{kind}', 'fortran_order': {by_columns}, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


def archive(method: int, members: dict[str, bytes]) -> bytes:
    """With Zip64 headers, as numpy.savez writes them."""
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as file:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)
            entry.compress_type = method
            with file.open(entry, "w", force_zip64=True) as member:
                member.write(data)
    return contents.getvalue()


def safetensors(kind: str, element_bytes: int) -> bytes:
    data = bytes(range(2 * 3 * element_bytes))
    tensor = {"dtype": kind, "shape": [2, 3], "data_offsets": [0, len(data)]}
    header = json.dumps({"__metadata__": {}, "w": tensor}).encode()
    return struct.pack("<Q", len(header)) + header + data


INT8 = npy(1, "|i1", False, (2, 3), struct.pack("6b", 1, -2, 3, 4, 5, -6))
HALVES = npy(1, "<f2", True, (2, 3), struct.pack("<6e", 1, 4, -2, 5, 3, -6))
DOUBLES = npy(1, "<f8", False, (1, 2), struct.pack("<2d", 7, 8))

SEEDS = {
    "instruction/good-store": store(),
    "instruction/good-vector": vector(),
    "npy/good-big-endian": npy(2, ">i8", True, (2, 2), struct.pack(">4q", 1, -2, 3, 4)),
    "npy/good-floats": HALVES,
    "npy/good-int8": npy(1, "|i1", False, (2, 3), bytes(range(6))),
    "npz/bad-spreadsheet": archive(zipfile.ZIP_STORED, {"xl/workbook.xml": b"<workbook/>"}),
    "npz/bad-unnamed": archive(zipfile.ZIP_STORED, {"arr_0.npy": INT8, "arr_1.npy": DOUBLES}),
    "npz/good-compressed": archive(zipfile.ZIP_DEFLATED, {"arr_0.npy": HALVES}),
    "npz/good-named": archive(zipfile.ZIP_STORED, {"a.npy": DOUBLES, "W.npy": INT8}),
    "npz/good-stored": archive(zipfile.ZIP_STORED, {"arr_0.npy": INT8}),
    "safetensors/good-bf16": safetensors("BF16", 2),
    "safetensors/good-f16": safetensors("F16", 2),
    "safetensors/good-f32": safetensors("F32", 4),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file would change")
    check = parser.parse_args().check
    for name, contents in SEEDS.items():
        path = CORPUS / name
        if not check:
            path.write_bytes(contents)
        elif not path.is_file() or path.read_bytes() != contents:
            sys.exit(f"{path} is out of date. Run `make fixtures`")


if __name__ == "__main__":
    main()
