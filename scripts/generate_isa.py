#!/usr/bin/env python3
"""Derive the Verilog package, the C header and the manual's tables from golden/isa/isa.toml."""

import argparse
import json
import re
import sys
import tomllib
import zlib
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MOST_COUNTERS = 32  # that registers.sv decodes
NOTICE = "Generated from golden/isa/isa.toml by scripts/generate_isa.py. Do not edit."
KEYWORDS = {"function", "table", "type"}  # of Verilog: such a field gets a trailing underscore
STRUCTS = """\
// The formats. Icarus 11 takes no struct inside a package, and no member of a package's enum type,
// and it drops a member's sign. So these stand at file scope, with a prefix and plain members."""
BLOCK = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)

Table = dict[str, Any]


def camel(*names: str) -> str:
    return "".join(part.capitalize() for name in names for part in name.split("_"))


def counters(table: Table) -> list[list[str]]:
    states = [[f"state_{name}", text] for name, text in table["enums"]["state"]]
    rows = table["counters"]["list"]
    every = [counter for row in rows for counter in (states if row[0] == "states" else [row])]
    if len(every) > MOST_COUNTERS:
        raise SystemExit(f"{len(every)} counters, and the registers hold {MOST_COUNTERS}")
    return every


def format_words(fields: list[list[Any]]) -> int:
    for name, first, bits, *_ in fields:
        if first // 64 != (first + bits - 1) // 64:
            raise SystemExit(f"field {name} crosses a word")
    return int(max(field[1] for field in fields)) // 64 + 1


def encoding_hash(table: Table) -> int:
    """Covers everything but the descriptions, which end each row."""
    groups = [*table["enums"].values(), *table["formats"].values()]
    groups += [table["registers"]["list"], counters(table), list(table["constants"].values())]
    return zlib.crc32(json.dumps([[row[:-1] for row in rows] for rows in groups]).encode())


def verilog_struct(form: str, fields: list[list[Any]]) -> list[str]:
    """The format's whole words. A packed struct lists its most significant member first."""
    members, top = [], format_words(fields) * 64
    for name, first, bits, kind, _ in sorted(fields, key=lambda field: -field[1]):
        if first + bits < top:
            members.append(f"  logic [{top - first - bits - 1}:0] reserved_{first + bits};")
        width = f" [{bits - 1}:0]" if bits > 1 else ""
        note = {"u": "", "s": "  // read it through $signed"}.get(kind, f"  // isa_pkg::{kind}_e")
        members.append(f"  logic{width} {name}{'_' if name in KEYWORDS else ''};{note}")
        top = first
    return ["", "typedef struct packed {", *members, f"}} systole_{form}_t;"]


def verilog(table: Table) -> str:
    out = [f"// {NOTICE}", "/* verilator lint_off UNUSEDPARAM */", "package isa_pkg;"]
    out.append(f"  localparam logic [31:0] IsaHash = 32'h{encoding_hash(table):08x};")
    for name, (value, _) in table["constants"].items():
        out.append(f"  localparam int {camel(name)} = {value};")
    widths = {field[3]: field[2] for fields in table["formats"].values() for field in fields}
    for enum, rows in table["enums"].items():
        bits = widths.get(enum, (len(rows) - 1).bit_length())
        out += ["", f"  localparam int {camel(enum)}Count = {len(rows)};"]
        values = [f"    {camel(enum, name)} = {bits}'d{i}" for i, (name, _) in enumerate(rows)]
        out += [f"  typedef enum logic [{bits - 1}:0] {{", ",\n".join(values), f"  }} {enum}_e;"]
    out.append("")
    for form, fields in table["formats"].items():
        out.append(f"  localparam int {camel(form)}Length = {format_words(fields)};  // words")
    (op_bits,) = (bits for name, _, bits, *_ in table["formats"]["header"] if name == "op")
    out.append(f"  localparam int HeaderOpBits = {op_bits};  // an op travels without its header")
    out.append("")
    for name, offset, *_ in table["registers"]["list"]:
        out.append(f"  localparam logic [11:0] {camel('reg', name)} = 12'h{offset:03x};")
    out += ["", f"  localparam int CounterCount = {len(counters(table))};"]
    for index, (name, _) in enumerate(counters(table)):
        out.append(f"  localparam int {camel('counter', name)} = {index};")
    out += ["endpackage", "/* verilator lint_on UNUSEDPARAM */", "", STRUCTS]
    for form, fields in table["formats"].items():
        out += verilog_struct(form, fields)
    return "\n".join([*out, ""])


def c_enum(enum: str, names: list[str]) -> list[str]:
    out = ["", "typedef enum {", *(f"  SY_{enum}_{name},".upper() for name in names)]
    out += [f"  SY_{enum}_COUNT".upper(), f"}} sy_{enum};"]
    quoted = " \\\n".join(f'  "{name}",' for name in names)
    return [*out, f"#define SY_{enum.upper()}_NAMES \\\n{quoted}"]


def c_header(table: Table) -> str:
    out = [f"// {NOTICE}", "// clang-format off", "#ifndef SY_GOLDEN_ISA_TABLE_H"]
    out += ["#define SY_GOLDEN_ISA_TABLE_H", "", "#include <stdint.h>", ""]
    out.append(f"#define SY_ISA_HASH 0x{encoding_hash(table):08x}U")
    for name, (value, text) in table["constants"].items():
        out.append(f"#define SY_{name.upper()} {value}  // {text}")
    for enum, rows in table["enums"].items():
        out += c_enum(enum, [name for name, _ in rows])
    out += c_enum("counter", [name for name, _ in counters(table)])
    out += ["", "// Each list of fields calls X(format, name, first bit, bits, kind)."]
    for form, fields in table["formats"].items():
        out += ["", "typedef struct {", *(f"  int64_t {field[0]};" for field in fields)]
        out += [f"}} sy_{form};", f"#define SY_{form.upper()}_WORDS {format_words(fields)}"]
        calls = " \\\n".join(f"  X({form}, {n}, {at}, {bits}, {k})" for n, at, bits, k, _ in fields)
        out.append(f"#define SY_{form.upper()}_FIELDS(X) \\\n{calls}")
        for name, _, bits, kind, _ in fields:
            if kind == "u" and 1 < bits < 64:
                out.append(f"#define SY_{form.upper()}_{name.upper()}_MAX INT64_C({2**bits - 1})")
    out.append("")
    for name, offset, *_ in table["registers"]["list"]:
        out.append(f"#define SY_REG_{name.upper()} 0x{offset:03x}U")
    return "\n".join([*out, "", "#endif", ""])


def markdown(table: Table, what: str) -> str:
    """The table for a `<!-- generated: WHAT -->` block: `enum X`, `format X` or a section."""
    kind, _, name = what.partition(" ")
    if kind == "enum":
        head = ["Value", "Name", "Meaning"]
        rows = [[str(i), f"`{n}`", text] for i, (n, text) in enumerate(table["enums"][name])]
    elif kind == "format":
        head = ["Bits", "Field", "Kind", "Meaning"]
        kinds = {"u": "unsigned", "s": "signed"}
        rows = [
            [f"{at + bits - 1}:{at}", f"`{n}`", kinds.get(k, k), text]
            for n, at, bits, k, text in table["formats"][name]
        ]
    elif kind == "registers":
        head = ["Offset", "Register", "Access", "Meaning"]
        rows = [[f"0x{at:03x}", f"`{n}`", rw, text] for n, at, rw, text in table[kind]["list"]]
    elif kind == "counters":
        head = ["Index", "Counter", "Definition"]
        rows = [[str(i), f"`{n}`", text] for i, (n, text) in enumerate(counters(table))]
    else:
        head = ["Constant", "Value", "Meaning"]
        rows = [[f"`{n}`", str(value), text] for n, (value, text) in table[kind].items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    check = parser.parse_args().check
    table = tomllib.loads((ROOT / "golden/isa/isa.toml").read_text(encoding="utf-8"))
    files = {ROOT / "rtl/isa_pkg.sv": verilog(table), ROOT / "golden/isa/table.h": c_header(table)}
    for page in sorted((ROOT / "docs").glob("*.md")):
        text = page.read_text(encoding="utf-8")
        files[page] = BLOCK.sub(lambda m: m[1] + markdown(table, m[2]) + m[3], text)
    stale = [p for p, text in files.items() if not p.exists() or p.read_text("utf-8") != text]
    for path in stale:
        if check:
            print(
                f"{path.relative_to(ROOT)} is out of date: run make generate-isa", file=sys.stderr
            )
        else:
            path.write_text(files[path], encoding="utf-8")
    return 1 if check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
