"""Finds the small faults that can be planted in Verilog, and writes many into one copy of it.

A mutant changes one expression. The copy holds both forms, as `(selected == N ? wrong : right)`, so
one build serves them all and simulates almost as fast as the original.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

SELECTOR_FILE = "mutant.txt"  # in the folder where the simulation runs
SELECTOR_PACKAGE = f"""package mutant_pkg;
  function automatic int read_selection();
    int file, number;
    number = 0;
    file = $fopen("{SELECTOR_FILE}", "r");
    if (file != 0) begin
      if ($fscanf(file, "%d", number) != 1) $stop;
      $fclose(file);
    end
    return number;
  endfunction

  int selected = read_selection();
endpackage
"""

IGNORED = r"//[^\n]*|/\*.*?\*/|\(\* .*? \*\)|`ifndef SYNTHESIS.*?`endif"
TOKEN = re.compile(
    rf"(?P<ignored>{IGNORED})|\d*'s?[bdh][\da-fA-F_]+|'[01]|[\w$]+(?:::\w+)?"
    r"|>>>|<<|>>|[<>=!+]=|&&|\|\||\+\+|--|[+-]:|\S",
    re.DOTALL,
)
OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")

# fmt: off
BINARY = {
    "+": "-", "-": "+", "*": "+", "&": "|", "|": "&", "^": "|", "&&": "||", "||": "&&",
    "==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
    "<<": ">>", ">>": "<<", ">>>": ">>",
}
# fmt: on
UNARY = {"!": "", "~": "", "-": "", "&": "|", "|": "&"}
CONSTANTS = {"'0": "'1", "'1": "'0"}


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    start: int  # of the expression in the file
    end: int
    wrong: str  # the whole expression
    name: str  # says what changes, and stays the same when the rest of the file is edited


def closer_of(tokens: list[Token], opener: int) -> int:
    depth = 0
    for i in range(opener, len(tokens)):
        depth += (tokens[i].text in OPENERS) - (tokens[i].text in CLOSERS)
        if depth == 0:
            return i
    raise ValueError(f"the bracket at offset {tokens[opener].start} is never closed")


def ends_operand(token: Token) -> bool:
    return token.text in CLOSERS or token.text[-1].isalnum()


def target_start(tokens: list[Token], last: int) -> int:
    """Where the left side of an assignment begins."""
    depth = 0
    for i in range(last, 0, -1):
        depth += (tokens[i].text in CLOSERS) - (tokens[i].text in OPENERS)
        if depth == 0 and tokens[i].text != "[" and "." not in (tokens[i].text, tokens[i - 1].text):
            return i
    return 0


def expressions(tokens: list[Token]) -> Iterator[tuple[str, int, int, int]]:
    """What is computed at run time: its kind, its statement's first token, and its own range."""
    words = [token.text for token in tokens]
    in_constants = set(
        re.findall(r"\w+", " ".join(re.findall(r"localparam[^;]*", " ".join(words))))
    )
    i = 0
    while i < len(words):
        word, following = words[i], words[i + 1 : i + 3]
        if word in ("module", "localparam", "typedef"):
            i = words.index(";", i)
        elif word == "function" and words[words.index("(", i) - 1] in in_constants:
            i = words.index("endfunction", i)
        elif word == "if":
            end = closer_of(tokens, i + 1)
            if not re.match(r"begin : g_", " ".join(words[end + 1 : end + 4])):
                yield "if", i, i + 2, end
            i = end
        elif word == "." and re.fullmatch(r"\w+_n?i \(", " ".join(following)):
            end = closer_of(tokens, i + 2)
            yield "port", i, i + 3, end
            i = end
        elif word in ("=", "<=", "+="):
            first, end = target_start(tokens, i - 1), words.index(";", i)
            if not words[first].startswith("unused"):
                yield word, first, i + 1, end
            i = end
        elif word == "for" or word == "[":
            i = closer_of(tokens, i + (word == "for"))
        i += 1


def changeable(tokens: list[Token], first: int, end: int) -> Iterator[int]:
    """Leaves out what may have to be constant: selects, and the sizes of casts and replications."""
    i = first
    while i < end:
        sizes_cast = tokens[i].text == "(" and tokens[closer_of(tokens, i) + 1].text == "'"
        if tokens[i].text == "[" or sizes_cast:
            i = closer_of(tokens, i)
        elif tokens[i].text == "{":
            j = i + 1
            while tokens[j].text not in (",", "{", "}"):
                j = closer_of(tokens, j) + 1 if tokens[j].text in OPENERS else j + 1
            if tokens[j].text == "{" and ends_operand(tokens[j - 1]):
                i = j - 1
        elif tokens[i + 1].text != "'":
            yield i
        i += 1


def replacement(token: Token, after_operand: bool) -> str | None:
    if sized := re.fullmatch(r"(\d+)'([bdh])([\da-fA-F_]+)", token.text):
        return f"{sized[1]}'h{int(sized[3], {'b': 2, 'd': 10, 'h': 16}[sized[2]]) ^ 1:x}"
    if token.text.isdigit():
        return str(int(token.text) + 1)
    return CONSTANTS.get(token.text) or (BINARY if after_operand else UNARY).get(token.text)


def find_mutants(file: str, text: str) -> list[Mutant]:
    matches = (match for match in TOKEN.finditer(text) if not match["ignored"])
    tokens = [Token(match[0], match.start(), match.end()) for match in matches]
    mutants: list[Mutant] = []
    seen: Counter[str] = Counter()

    for kind, statement, first, end in expressions(tokens):
        start, stop = tokens[first].start, tokens[end - 1].end
        lead = text[tokens[statement].start : start]
        tail = ")" if kind in ("if", "port") else ""
        changes = [
            (tokens[i].start, tokens[i].end, new)
            for i in changeable(tokens, first, end)
            if (new := replacement(tokens[i], i > first and ends_operand(tokens[i - 1])))
            is not None
        ]
        if kind == "if":
            changes += [(start, stop, "1'b0"), (start, stop, "1'b1")]
        if kind == "<=":
            changes.append((start, stop, text[tokens[statement].start : tokens[first - 2].end]))

        for begin, finish, new in changes:
            before, after = text[start:begin], text[finish:stop]
            marked = f"{lead}{before}«{text[begin:finish]} → {new}»{after}{tail}"
            name = " ".join(re.sub(r"\w+_pkg::|//[^\n]*", "", marked).split())
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            line = text.count("\n", 0, begin) + 1
            wrong = " ".join(re.sub(r"//[^\n]*", "", before + new + after).split())
            # An unsigned choice beside it would make the original unsigned too.
            if "$signed" in text[start:stop] and "$signed" not in wrong:
                wrong = f"$signed({wrong})"
            mutants.append(Mutant(file, line, start, stop, wrong, name))
    return mutants


def plant(text: str, numbers: Mapping[Mutant, int]) -> str:
    """The text with these mutants of it behind the selector. Line numbers stay as they are."""
    choices: defaultdict[tuple[int, int], str] = defaultdict(str)
    for mutant, number in numbers.items():
        choice = f"mutant_pkg::selected == {number} ? ({mutant.wrong}) : "
        choices[mutant.start, mutant.end] += choice
    for start, end in sorted(choices, reverse=True):
        text = f"{text[:start]}({choices[start, end]}({text[start:end]})){text[end:]}"
    return text
