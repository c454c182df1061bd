"""Finds a model's folder and its tokenizer, for generate.py and accuracy.py."""

import json
import sys
from pathlib import Path
from typing import Any, NoReturn

from huggingface_hub import snapshot_download
from tokenizers import Tokenizer

# The exit codes of systole.
BAD_INPUT = 2
BAD_ENVIRONMENT = 3

FILES = ["*config.json", "*token*.json", "chat_template.jinja", "model*.safetensors*"]


def stop(message: str, code: int = BAD_INPUT) -> NoReturn:
    print(f"{Path(sys.argv[0]).name}: {message}", file=sys.stderr)
    sys.exit(code)


def folder_of(model: str) -> Path:
    """A local folder is used as it is. Any other name goes through the Hugging Face cache."""
    local = Path(model).expanduser()
    if local.is_dir():
        return local.resolve()
    if model.startswith(("/", ".", "~")):
        stop(f"{model} is not a folder")
    try:
        return Path(snapshot_download(model, allow_patterns=FILES, ignore_patterns=["*/*"]))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        stop(f"{model} is not a folder, and downloading it failed: {cause}", BAD_ENVIRONMENT)


def settings_of(folder: Path, name: str) -> dict[str, Any]:
    """One of the folder's JSON files, which may be absent."""
    path = folder / name
    try:
        settings = json.loads(path.read_bytes()) if path.is_file() else {}
    except (OSError, ValueError) as error:
        stop(f"{path}: {error}")
    if not isinstance(settings, dict):
        stop(f"{path}: expected a JSON object")
    return settings


def is_encoder(folder: Path) -> bool:
    return settings_of(folder, "config.json").get("model_type") == "bert"


def tokenizer_of(folder: Path) -> Tokenizer:
    """It neither pads nor cuts, so a text that is too long is refused and not shortened."""
    path = folder / "tokenizer.json"
    try:
        tokenizer = Tokenizer.from_str(path.read_text("utf-8-sig"))
    except Exception as error:  # the library raises nothing more specific
        stop(f"{path}: {error}")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def joined(tokens: list[int]) -> str:
    return ",".join(map(str, tokens))
