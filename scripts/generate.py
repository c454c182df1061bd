"""Runs a text prompt through a real model on the simulated chip, and streams what it writes.

Options that are not listed here go to `systole run checkpoint`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import hub
from tokenizers import Tokenizer

DEFAULT_MACHINE = ["--array", "32x32", "--set", "dram_bytes_per_cycle=32"]
DEFAULT_TOKENS = "16"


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


def run(command: list[str], stream: TextStream) -> int:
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
    parser.add_argument("--prompt", required=True)
    parser.add_argument("--generate", metavar="N", help=f"most tokens to write ({DEFAULT_TOKENS})")
    parser.add_argument("--chat", action="store_true", help="apply the model's chat template")
    options, rest = parser.parse_known_args()

    try:
        options.prompt.encode("utf-8")
    except UnicodeEncodeError:
        hub.stop("the prompt is not UTF-8 text")
    folder = hub.folder_of(options.model)
    tokenizer = hub.tokenizer_of(folder)
    prompt = as_chat(folder, tokenizer, options.prompt) if options.chat else options.prompt
    tokens = tokenizer.encode(prompt, add_special_tokens=not options.chat).ids
    if not tokens:
        hub.stop("the prompt is empty")
    given = {word.partition("=")[0] for word in rest}
    command = [options.systole, "run", "checkpoint", str(folder), "--tokens", hub.joined(tokens)]
    if "--layer" not in given and (options.generate or not hub.is_encoder(folder)):
        command += ["--generate", options.generate or DEFAULT_TOKENS, *stop_options(folder)]
    if "--machine" not in given:
        command += DEFAULT_MACHINE
    try:
        return run(command + rest, TextStream(tokenizer, tokens, not options.chat))
    except OSError as error:
        hub.stop(str(error), hub.BAD_ENVIRONMENT)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
