"""Runs a picture through a ResNet on the simulated chip, and shows its likeliest classes.

Options that are not listed here go to `systole run onnx`.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import hub
import networks
import numpy as np
import pixels
import samples
from huggingface_hub import hf_hub_download
from networks import SIDE, Floats
from PIL import Image, ImageOps
from safetensors import SafetensorError
from safetensors.numpy import load_file

DEFAULT_MODEL = "timm/resnet18.a1_in1k"
# timm's configurations leave ImageNet's classes unnamed, and this model's names them.
NAMES_FROM = "microsoft/resnet-50"
SHOWN = 5


def values_of(folder: Path, image: Image.Image) -> Floats:
    """[channels x side x side], from the middle of the picture."""
    settings = hub.config_of(folder).get("pretrained_cfg", {})
    if not {"crop_pct", "mean", "std"} <= set(settings):
        hub.stop(f"{folder / 'config.json'} does not say how to prepare a picture")
    bleed = (1 - settings["crop_pct"]) / 2
    middle = ImageOps.fit(image, (SIDE, SIDE), Image.Resampling.BICUBIC, bleed)
    values = (np.asarray(middle) / 255 - settings["mean"]) / settings["std"]
    return np.ascontiguousarray(values.transpose(2, 0, 1), np.float32)


def quantized(folder: Path, cache: Path) -> Path:
    """The model as an int8 file, which is made once. The sample photographs choose its scales."""
    name, source = hub.config_of(folder).get("architecture"), folder / "model.safetensors"
    if name not in networks.RESNETS:
        hub.stop(f"{folder} is not timm's {' or '.join(networks.RESNETS)}")
    with source.open("rb") as file:
        path = cache / f"{name}-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}.onnx"
    if not path.exists():
        print(f"Quantizing {name} into {path}", file=sys.stderr)
        try:
            model = networks.resnet(name, load_file(source))
        except (KeyError, ValueError, TypeError, SafetensorError) as error:
            hub.stop(f"{source} does not hold the weights of {name}: {error}")
        photos = (values_of(folder, photo)[None] for photo in samples.default_photos(cache))
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            networks.quantize(model, Path(scratch) / path.name, photos, per_channel=True)
            (Path(scratch) / path.name).rename(path)
    return path


def class_names() -> dict[str, str]:
    try:
        return dict(
            hub.config_of(Path(hf_hub_download(NAMES_FROM, "config.json")).parent)["id2label"]
        )
    except (OSError, ValueError):
        print(
            f"{NAMES_FROM} could not be downloaded, so classes have only numbers", file=sys.stderr
        )
        return {}


def show(output: Path) -> None:
    logits, names = np.load(output)[0].astype(np.float64), class_names()
    weights = np.exp(logits - logits.max())
    print()
    for index in np.argsort(-logits, kind="stable")[:SHOWN]:
        print(f"{weights[index] / weights.sum():7.1%}  {names.get(str(index), f'class {index}')}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--systole", default="build/systole", help="the program to run")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name, or a folder")
    parser.add_argument("--image", type=Path, help="by default a photograph of a cat")
    parser.add_argument("--cache", type=Path, default=Path("build/classify"))
    parser.add_argument("--out", type=Path, default=Path("out/classify"), help="for the results")
    options, rest = parser.parse_known_args()

    try:
        options.cache.mkdir(parents=True, exist_ok=True)
        if options.image:
            image = pixels.read(options.image)
        else:
            image = samples.default_photos(options.cache)[samples.PHOTO_FILES.index("chelsea.png")]
        folder = hub.folder_of(options.model)
        model = quantized(folder, options.cache)
        values = options.out / "input.npy"
        options.out.mkdir(parents=True, exist_ok=True)
        np.save(values, values_of(folder, image))
        command = [options.systole, "run", "onnx", model, "--input", values, "--out", options.out]
        status = subprocess.run([*command, *rest], check=False).returncode
        if status == 0 and "--json" not in rest and (options.out / "output.npy").exists():
            show(options.out / "output.npy")
    except OSError as error:
        hub.stop(str(error), hub.BAD_ENVIRONMENT)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
