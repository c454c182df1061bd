"""Holds each family against `transformers`, on small models with random weights that it builds.

For each: the float reference is within 1e-4, the integer model is near it, and the RTL equals
golden and gives what `score` gives. `make check-families` runs it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
import transformers

Fields: TypeAlias = dict[str, Any]
Case: TypeAlias = tuple[str, Fields]
Words: TypeAlias = list[str | Path]
Network: TypeAlias = transformers.PreTrainedModel

FLOAT_ERROR = 1e-4
LEAST_DECIBELS = 20  # of the integer model's outputs
TOKENS = [3, 39, 0, 17, 17, 1, 8, 25, 2, 30, 11, 5, 21, 9, 33, 4, 12, 28, 6, 19]
SOURCE = [7, 2, 31, 31, 14, 9, 0, 22, 38, 5, 16, 27, 1]
WRITTEN = 3

SIZES = {
    "hidden_size": 32,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "intermediate_size": 48,
}
TEXT = {**SIZES, "vocab_size": 40, "max_position_embeddings": 32}
DECODER = {**TEXT, "num_key_value_heads": 2, "pad_token_id": 0, "eos_token_id": 1}
SWITCHED_WINDOW = {"use_sliding_window": True, "sliding_window": 6}
DISTILBERT = {"dim": 32, "n_heads": 4, "n_layers": 2, "hidden_dim": 48, "vocab_size": 40}
VIT = {**SIZES, "image_size": 13, "patch_size": 4}
T5 = {
    "d_model": 32,
    "num_heads": 3,
    "d_kv": 8,
    "d_ff": 48,
    "num_layers": 2,
    "vocab_size": 40,
    "relative_attention_num_buckets": 8,
    "relative_attention_max_distance": 16,
    "decoder_start_token_id": 2,
}
WHISPER = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 40,
    "decoder_ffn_dim": 48,
    "max_source_positions": 23,
    "max_target_positions": 32,
    "num_mel_bins": 5,
    "vocab_size": 40,
    **dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"), 0),
}


def longrope(pairs: int, trained: int, **more: float) -> Case:
    """Phi-3, lengthened from `trained` tokens."""
    stretches = {
        "short_factor": [1 + pair / 4 for pair in range(pairs)],
        "long_factor": [1.5 + 3 * pair for pair in range(pairs)],
    }
    lengths = {"max_position_embeddings": 96, "original_max_position_embeddings": trained}
    rope = {"rope_type": "longrope", "rope_theta": 100.0, **stretches, **more}
    return "Phi3ForCausalLM", {**DECODER, **lengths, "rope_parameters": rope}


def yarn(name: str, **more: float) -> Case:
    rope = {
        "rope_type": "yarn",
        "rope_theta": 100.0,
        "factor": 4.0,
        "original_max_position_embeddings": 64,
    }
    return name, {**DECODER, "head_dim": 16, "rope_parameters": {**rope, **more}}


# Each case's class in `transformers`, and its configuration.
CASES: dict[str, Case] = {
    "qwen2": ("Qwen2ForCausalLM", {**DECODER, **SWITCHED_WINDOW, "max_window_layers": 1}),
    "qwen3": ("Qwen3ForCausalLM", {**DECODER, "head_dim": 12, "tie_word_embeddings": True}),
    "mistral": ("MistralForCausalLM", {**DECODER, "head_dim": 10, "sliding_window": 5}),
    "phi3": ("Phi3ForCausalLM", {**DECODER, "sliding_window": 7}),
    "phi3-short": longrope(4, trained=len(TOKENS) + WRITTEN - 1),
    "phi3-long": longrope(4, trained=len(TOKENS) - 1),
    "phi3-su": longrope(4, trained=8, attention_factor=1.5),
    "phi3-yarn": longrope(4, trained=8, factor=2.0),
    "phi3-partial": longrope(3, trained=8, partial_rotary_factor=0.75),
    "qwen2-yarn": yarn("Qwen2ForCausalLM"),
    "qwen3-yarn": yarn(
        "Qwen3ForCausalLM",
        beta_fast=4.0,
        beta_slow=0.5,
        truncate=False,
        mscale=2.0,
        mscale_all_dim=0.5,
    ),
    "gemma2": (
        "Gemma2ForCausalLM",
        {
            **DECODER,
            "head_dim": 12,
            "sliding_window": 6,
            "query_pre_attn_scalar": 5,
            "attn_logit_softcapping": 2.0,
            "final_logit_softcapping": 3.0,
        },
    ),
    "mixtral": ("MixtralForCausalLM", {**DECODER, "num_local_experts": 4}),
    "qwen3_moe": (
        "Qwen3MoeForCausalLM",
        {
            **DECODER,
            **SWITCHED_WINDOW,
            "num_experts": 6,
            "num_experts_per_tok": 4,
            "moe_intermediate_size": 20,
            "mlp_only_layers": [0],
            "use_qk_norm": True,
        },
    ),
    "roberta": ("RobertaModel", TEXT),
    "roberta-classes": ("RobertaForSequenceClassification", {**TEXT, "num_labels": 9}),
    "roberta-masked": ("RobertaForMaskedLM", TEXT),
    "distilbert-classes": ("DistilBertForSequenceClassification", {**DISTILBERT, "num_labels": 9}),
    "distilbert-masked": ("DistilBertForMaskedLM", DISTILBERT),
    "vit": ("ViTModel", {**VIT, "qkv_bias": False}),
    "vit-classes": ("ViTForImageClassification", {**VIT, "num_labels": 9}),
    "t5": ("T5ForConditionalGeneration", T5),
    "t5-gated": (
        "T5ForConditionalGeneration",
        {
            **T5,
            "feed_forward_proj": "gated-gelu",
            "tie_word_embeddings": False,
            "num_decoder_layers": 1,
        },
    ),
    "whisper": ("WhisperForConditionalGeneration", WHISPER),
}
# Cases whose RoPE is stored as older files have it, under this "type".
OLD_ROPE = {"phi3-su": "su", "phi3-yarn": "yarn", "phi3-partial": "longrope", "qwen2-yarn": "yarn"}


def build(name: str, settings: Fields) -> Network:
    """Every weight is random, also those that `transformers` starts as zeros or ones."""
    kind = getattr(transformers, name)
    network: Network = kind(kind.config_class(**settings, attn_implementation="eager")).eval()
    for key, weights in network.named_parameters():
        if weights.dim() == 1:
            is_gamma = "norm" in key.lower() and key.endswith("weight") and "Gemma" not in name
            weights.normal_(float(is_gamma), 0.2)
        else:
            inputs = weights[0].numel() if weights.dim() == 4 else weights.shape[-1]
            scaled_down = name.startswith("T5") and key.endswith(".q.weight")
            weights.normal_(
                0, 1 if "relative" in key else (0.4 if scaled_down else 1) / inputs**0.5
            )
    return network


def unbalance(network: Network) -> None:
    """Moves size from K to Q in each head's last channel, which does not turn. The scores stay.

    Calibration then needs a gain for it that a channel which turns could not share.
    """
    for key, weights in network.named_parameters():
        if "qkv_proj" in key:
            heads = weights.view(-1, 8, weights.shape[1])  # four of Q, two of K, two of V
            heads[:4, -1] *= 16
            heads[4:6, -1] /= 16


def store_old_rope(path: Path, kind: str) -> None:
    config = json.loads(path.read_text())
    rope = config.pop("rope_parameters")
    del rope["rope_type"]
    config |= {key: rope.pop(key) for key in ("rope_theta", "partial_rotary_factor") if key in rope}
    path.write_text(json.dumps({**config, "rope_scaling": {**rope, "type": kind}}))


def joined(tokens: list[int]) -> str:
    return ",".join(map(str, tokens))


def prepare(network: Network, folder: Path) -> tuple[Fields, Words, Words]:
    """Returns its outputs, the arguments of `score`, and those of `run checkpoint`."""
    config, tokens = network.config, torch.tensor([TOKENS])
    text, reals, prompt = folder / "tokens.txt", folder / "reals.npy", joined(TOKENS)
    if config.model_type == "vit":
        pixels = torch.rand(1, 3, config.image_size, config.image_size) * 2 - 1
        np.save(reals, pixels.numpy())
        return network(pixels), [reals], ["--input", reals]
    more: Words = []
    if config.model_type == "whisper":
        sound = torch.randn(1, config.num_mel_bins, 2 * config.max_source_positions)
        encoder, gelu = network.model.encoder, torch.nn.functional.gelu
        np.save(reals, gelu(encoder.conv2(gelu(encoder.conv1(sound))))[0].T.numpy())
        outputs, more = network(sound, decoder_input_ids=tokens), ["--input", reals]
    elif config.model_type == "t5":
        started = torch.tensor([[config.decoder_start_token_id, *TOKENS]])
        outputs = network(torch.tensor([SOURCE]), decoder_input_ids=started)
        prompt = f"{joined(SOURCE)} | {prompt}"
    else:
        outputs = network(tokens)
    text.write_text(prompt)
    return outputs, [text, *more], ["--tokens", prompt, *more]


def expected_of(network: Network, outputs: Fields) -> dict[str, torch.Tensor]:
    """The fields of `score` as `transformers` has them."""
    if "logits" not in outputs:
        return {"embedding": outputs["last_hidden_state"][0].mean(dim=0)}
    logits = outputs["logits"][0]
    if logits.dim() == 1:
        return {"logits": logits}
    known = torch.tensor(
        TOKENS[1:] if network.can_generate() and len(logits) == len(TOKENS) else TOKENS
    )
    chances = logits.log_softmax(dim=1)[torch.arange(len(known)), known]
    return {"logits": logits[-1], "log_probabilities": chances}


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise AssertionError(
            f"{command[1]} ended with {done.returncode}: {done.stderr}{done.stdout[-500:]}"
        )
    return done.stdout


def check_chip(
    systole: Path, folder: Path, options: Words, integer: Fields, score: Callable[[str], Fields]
) -> None:
    """Each decode step, from the chip's caches, must repeat golden's pass over the whole text."""
    writes = "log_probabilities" in integer and len(integer["likeliest"]) > len(
        integer["log_probabilities"]
    )
    more = ["--generate", WRITTEN] if writes else []
    run(systole, "run", "checkpoint", folder, *options, *more, "--out", folder / "out")
    summary = json.loads((folder / "out" / "summary.json").read_text())
    if writes:
        text = folder / "tokens.txt"
        text.write_text(f"{text.read_text()},{joined(summary['tokens'][:-1])}")
        assert summary["tokens"] == score("int8")["likeliest"][-WRITTEN:], "the tokens differ"
    elif "likeliest" in integer:
        assert summary["tokens"] == integer["likeliest"], "the tokens differ"
    else:
        field = "embedding" if "embedding" in integer else "logits"
        assert np.allclose(summary[field], integer[field], atol=1e-6), f"the {field} differ"


def check_switch_is_refused(systole: Path, folder: Path, options: Words) -> None:
    """One more token would need the long frequencies, where the cache has the short ones."""
    command: Words = [
        systole,
        "run",
        "checkpoint",
        folder,
        *options,
        "--generate",
        str(WRITTEN + 1),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=folder)
    assert done.returncode == 2 and "longrope changes" in done.stderr, "the switch is not refused"


def check(systole: Path, case: str, folder: Path) -> None:
    torch.manual_seed(1)
    network = build(*CASES[case])
    if case == "phi3-partial":
        unbalance(network)
    network.save_pretrained(folder)
    if case in OLD_ROPE:
        store_old_rope(folder / "config.json", OLD_ROPE[case])
    outputs, arguments, options = prepare(network, folder)

    def score(arithmetic: str) -> Fields:
        printed = run(systole, "score", folder, *arguments, "--logits", "--arithmetic", arithmetic)
        return dict(json.loads(printed)["sequences"][0])

    expected, real, integer = expected_of(network, outputs), score("float"), score("int8")
    error = max(float((torch.tensor(real[key]) - expected[key]).abs().max()) for key in expected)
    key, signal = next(iter(expected.items()))
    decibels = float(20 * (signal.norm() / (torch.tensor(integer[key]) - signal).norm()).log10())
    print(f"{case:20} float within {error:.1e}, int8 at {decibels:.1f} dB", end="", flush=True)
    assert error <= FLOAT_ERROR, "the float reference differs"
    assert decibels >= LEAST_DECIBELS, "the integer model is too far from it"
    check_chip(systole, folder, options, integer, score)
    if case == "phi3-short":
        check_switch_is_refused(systole, folder, options)
    print(", the RTL equals golden")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systole", type=Path, help="the program")
    parser.add_argument("--case", action="append", choices=CASES)
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    failures = 0
    for case in options.case or CASES:
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(options.systole.resolve(), case, Path(folder))
            except AssertionError as error:
                print(f"\nFAIL: {case}: {error}")
                failures += 1
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
