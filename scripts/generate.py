"""Runs a text or an image through a real model on the simulated chip, and shows its answer.

Options that are not listed here go to `systole run checkpoint`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import hub
from hub import Kind
from tokenizers import Tokenizer

DEFAULT_MACHINE = ["--array", "32x32", "--set", "dram_bytes_per_cycle=32"]
DEFAULT_TOKENS = "16"
SAMPLE = "The quickest way to learn a language is"
SAMPLES = {
    Kind.CLASSIFIER: "A warm and very funny film.",
    Kind.MASKED: "The capital of France is {mask}.",
    Kind.ANSWERER: "translate English to German: The house is small.",
    Kind.TRANSCRIBER: "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>",
}
NEEDS_FEATURES = (
    "Systole runs whisper from after its two convolutions, and reads no sound. Save what those "
    'give as a .npy, as docs/checkpoints.md shows, and add ARGS="--input FILE"'
)


def as_chat(folder: Path, tokenizer: Tokenizer, prompt: str) -> str:
    """The prompt as a user's turn, in the form that the model was tuned on."""
    settings = hub.settings_of(folder, "tokenizer_config.json")
    path = folder / "chat_template.jinja"
    template = path.read_text("utf-8-sig") if path.is_file() else settings.get("chat_template")
    if not template:
        hub.stop(f"{folder} has no chat template")
    marks = {
        name: mark["content"] if isinstance(mark, dict) else mark
        for name, mark in (hub.settings_of(folder, "special_tokens_map.json") | settings).items()
        if name.endswith("_token") and mark is not None
    }
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # or it says that PyTorch is absent
    from transformers import PreTrainedTokenizerFast  # takes seconds, so only a chat pays for it

    turns = [{"role": "user", "content": prompt}]
    try:
        fill = PreTrainedTokenizerFast(tokenizer_object=tokenizer, chat_template=template)
        return str(
            fill.apply_chat_template(turns, add_generation_prompt=True, tokenize=False, **marks)
        )
    except Exception as error:  # a template is a program, and may raise anything
        hub.stop(f"{folder}: its chat template failed: {error}")


def stop_options(folder: Path) -> list[str]:
    for name in ("generation_config.json", "config.json"):
        ends = hub.settings_of(folder, name).get("eos_token_id")
        if ends is not None:
            return ["--stop", hub.joined(ends if isinstance(ends, list) else [ends])]
    return []


class Display(Protocol):
    """Takes the numbers that the chip answers with."""

    def add(self, token: int) -> None: ...

    def end(self) -> None: ...


class TextStream:
    """Shows text as its tokens arrive. A character may need several of them."""

    def __init__(self, tokenizer: Tokenizer, prompt: list[int], show_prompt: bool) -> None:
        self.tokenizer = tokenizer
        self.tokens = list(prompt)
        self.shown = 0 if show_prompt else len(tokenizer.decode(prompt))
        self.started = False

    def add(self, token: int) -> None:
        self.tokens.append(token)
        text = self.tokenizer.decode(self.tokens).rstrip("\N{REPLACEMENT CHARACTER}")
        print(text[self.shown :], end="", flush=True)
        self.shown = max(self.shown, len(text))
        self.started = True

    def end(self) -> None:
        if self.started:
            print(self.tokenizer.decode(self.tokens)[self.shown :], end="\n\n", flush=True)


@dataclass
class Label:
    """Shows the name of a class. An embedding gives no number, and so shows nothing."""

    names: dict[str, str]

    def add(self, token: int) -> None:
        print(self.names.get(str(token), f"class {token}"), end="\n\n", flush=True)

    def end(self) -> None:
        pass


class FilledText:
    """Gets a token for each place, and shows the prompt with those that stand for its masks."""

    def __init__(self, tokenizer: Tokenizer, prompt: list[int], mask: int) -> None:
        self.tokenizer, self.prompt, self.mask = tokenizer, prompt, mask
        self.tokens: list[int] = []

    def add(self, token: int) -> None:
        given = self.prompt[len(self.tokens)]
        self.tokens.append(token if given == self.mask else given)

    def end(self) -> None:
        if self.tokens:
            print(self.tokenizer.decode(self.tokens), end="\n\n", flush=True)


def label_of(folder: Path) -> Label:
    return Label(hub.config_of(folder).get("id2label") or {})


def from_image(folder: Path, image: Path, scratch: Path) -> list[str]:
    import numpy as np  # a text need not wait for these
    import pixels

    np.save(path := scratch / "image.npy", pixels.values_of(folder, pixels.read(image)))
    return ["--input", str(path)]


def from_text(folder: Path, kind: Kind, options: argparse.Namespace) -> tuple[list[int], Display]:
    tokenizer = hub.tokenizer_of(folder)
    mask = hub.mask_of(folder, tokenizer) if kind is Kind.MASKED else 0
    prompt = options.prompt
    if prompt is None:
        prompt = SAMPLES.get(kind, SAMPLE).format(mask=tokenizer.id_to_token(mask))
    try:
        prompt.encode("utf-8")
    except UnicodeEncodeError:
        hub.stop("the prompt is not UTF-8 text")
    if options.chat:
        prompt = as_chat(folder, tokenizer, prompt)
    marked = options.chat or kind is Kind.TRANSCRIBER
    tokens = tokenizer.encode(prompt, add_special_tokens=not marked).ids
    if not tokens:
        hub.stop("the prompt is empty")
    if kind is Kind.MASKED:
        if mask not in tokens:
            hub.stop(
                f"this model {kind.value}, and the prompt has no {tokenizer.id_to_token(mask)}"
            )
        return tokens, FilledText(tokenizer, tokens, mask)
    if kind is Kind.CLASSIFIER:
        return tokens, label_of(folder)
    return tokens, TextStream(tokenizer, [] if kind is Kind.ANSWERER else tokens, not marked)


def prepare(
    folder: Path, options: argparse.Namespace, given: set[str], scratch: Path
) -> tuple[list[str], Display]:
    """The options that give the model its input and say how much it writes, and its display."""
    kind = hub.kind_of(folder)
    if hub.reads_images(folder):
        if options.prompt is not None or options.chat or options.generate:
            hub.stop("this model reads an image, and neither reads nor writes text")
        if (options.image is None) == ("--input" not in given):
            hub.stop("this model reads one image. Give IMAGE=FILE")
        return from_image(folder, options.image, scratch) if options.image else [], label_of(folder)
    if options.image:
        hub.stop(f"this model {kind.value}, and reads no image")
    if kind is Kind.TRANSCRIBER and "--input" not in given:
        hub.stop(NEEDS_FEATURES)
    tokens, display = from_text(folder, kind, options)
    arguments = ["--tokens", hub.joined(tokens)]
    writes = kind in (Kind.DECODER, Kind.ANSWERER, Kind.TRANSCRIBER)
    if "--layer" not in given and (options.generate or writes):
        arguments += ["--generate", options.generate or DEFAULT_TOKENS, *stop_options(folder)]
    return arguments, display


def run(command: list[str], stream: Display) -> int:
    """The tokens come through a pipe of their own. The report waits for the end of the text."""
    reader, writer = os.pipe()
    environment = {**os.environ, "SYSTOLE_TOKEN_FD": str(writer)}
    with tempfile.TemporaryFile("w+", errors="replace") as report, open(reader) as tokens:
        with subprocess.Popen(command, stdout=report, pass_fds=[writer], env=environment) as child:
            os.close(writer)
            for token in tokens:
                stream.add(int(token))
        stream.end()
        report.seek(0)
        sys.stdout.write(report.read())
    return child.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--systole", default="build/systole", help="the program to run")
    parser.add_argument("--model", required=True, help="a Hugging Face name, or a folder")
    parser.add_argument("--prompt", help="by default a sample that suits the model")
    parser.add_argument("--image", type=Path, help="a picture, for a model that reads those")
    parser.add_argument("--generate", metavar="N", help=f"most tokens to write ({DEFAULT_TOKENS})")
    parser.add_argument("--chat", action="store_true", help="apply the model's chat template")
    options, rest = parser.parse_known_args()

    folder = hub.folder_of(options.model)
    given = {word.partition("=")[0] for word in rest}
    machine = [] if "--machine" in given else DEFAULT_MACHINE
    try:
        with tempfile.TemporaryDirectory() as scratch:
            arguments, display = prepare(folder, options, given, Path(scratch))
            command = [options.systole, "run", "checkpoint", str(folder), *arguments]
            return run(command + machine + rest, display)
    except OSError as error:
        hub.stop(str(error), hub.BAD_ENVIRONMENT)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
