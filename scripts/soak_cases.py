"""Draws the soak's machines and workloads. All are valid, though some will not fit their SRAM."""

import json
import random
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import checks as onnx_tests
import numpy as np
from systole_sim.extras import networks

Fields = dict[str, Any]
Dice = random.Random

LLAMAS = ["llama", "mistral", "phi3", "qwen2", "qwen3", "gemma2"]
WITH_EXPERTS = ["mixtral", "qwen3_moe", "deepseek_v3"]
ENCODERS = ["bert", "roberta", "distilbert", "vit"]
WITH_SOURCE = ["t5", "whisper"]
FAMILIES = ["gpt2", *LLAMAS, *WITH_EXPERTS, *ENCODERS, *WITH_SOURCE]
# The architecture, after its family's name, chooses the head.
HEADS = dict.fromkeys(["roberta", "distilbert"], ("ForSequenceClassification", "ForMaskedLM")) | {
    "vit": ("ForImageClassification",)
}


@dataclass
class Machine:
    """What selects a Verilator model. Only a `linked` one runs several chips: that is a second."""

    settings: Fields
    grid: str = "auto"
    lockstep: bool = True
    linked: bool = True


@dataclass
class Case:
    """The words after `systole run`. `settings` and `options` add to them."""

    words: list[object]
    options: Fields = field(default_factory=dict)
    settings: Fields = field(default_factory=dict)
    family: str = ""
    routed: bool = False  # values choose its experts, which a prediction cannot know


def size(dice: Dice, most: int) -> int:
    """From 1, and small as often as large."""
    return int((most + 1) ** dice.random()) if dice.random() < 0.5 else dice.randint(1, most)


def draw_machine(dice: Dice) -> Machine:
    rows, cols = (dice.choice([2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 16, 17, 19]) for _ in "rc")
    banks = dice.choice([1, 1, 2, 4, 8, 16, 32])
    settings: Fields = {
        "rows": rows,
        "cols": cols,
        "banks": banks,
        "sram_kib": dice.choice([1, 2, 3, 5, 8, 13, 32, 64, 256]),
        "acc_rows": 2 * size(dice, 64),
        "lanes": dice.choice([1, cols, size(dice, 20)]),
        "bus_bytes": dice.choice([4, 4, 8, 16, 32, 64, 128]),
        "weight_ports": dice.choice([1, size(dice, rows)]),
        "dataflow": "ws",
    }
    if dice.random() < 0.3:
        settings |= {"dataflow": "os", "weight_ports": 1}
    return Machine(settings, dice.choice(["cells", "flat"]), *(dice.random() < 0.6 for _ in "ll"))


def draw_modes(dice: Dice, machine: Machine) -> Fields:
    """The settings that need no other model."""
    speed = machine.settings["bus_bytes"] * dice.choice([1, dice.uniform(0.2, 1)])
    if dice.random() < 0.15:  # the compiler then makes other choices
        speed = dice.uniform(0.3, 2)
    return {
        "dram_bytes_per_cycle": round(speed, 3),
        "dram_latency": size(dice, 150) - 1,
        "overlap": dice.choice(["on"] * 5 + ["off"]),
        "weight_bits": dice.choice([8, 8, 8, 4]),
        "weights": dice.choice(["dram"] * 7 + ["sram"]),
        "activations": dice.choice(["dram"] * 7 + ["sram"]),
        "link_bytes_per_cycle": round(dice.uniform(0.5, 20), 3),
        "link_latency": size(dice, 300),
    }


def draw_config(dice: Dice, family: str, least: int = 1) -> Fields:
    """It has at least `least` heads and layers. A family ignores the keys that it does not know."""
    kv_heads, head_width = size(dice, 3), size(dice, 12)
    heads = kv_heads * dice.randint(-(-least // kv_heads), 3)
    width, layers = heads * head_width, dice.randint(least, max(least, 2))
    ffn = size(dice, 300 if width <= 16 else 70)  # int4 weights have a scale for each 128 rows
    config: Fields = {
        "model_type": family,
        "hidden_size": width,
        "num_attention_heads": heads,
        "num_hidden_layers": layers,
        "vocab_size": 3 + size(dice, 60),
        "max_position_embeddings": 128,
        "tie_word_embeddings": dice.random() < 0.5,
    }
    config |= dict.fromkeys(["intermediate_size", "n_inner", "hidden_dim", "d_ff"], ffn)
    if family in HEADS and dice.random() < 0.7:
        config |= {"architectures": [dice.choice(HEADS[family])], "num_labels": 1 + size(dice, 9)}
    if family in LLAMAS + WITH_EXPERTS:
        config |= {"num_key_value_heads": kv_heads, "head_dim": 2 * size(dice, 8)}
        config |= {"hidden_act": dice.choice(["silu", "gelu", "relu"])}
        if family not in ("llama", "deepseek_v3") and dice.random() < 0.5:
            config |= {"sliding_window": size(dice, 12), "use_sliding_window": True}
            config |= {"max_window_layers": dice.randint(0, 1)}
    if family in WITH_EXPERTS:
        experts = size(dice, 5)
        config |= {"num_local_experts": experts, "moe_intermediate_size": size(dice, 30)}
        config |= {"num_experts_per_tok": dice.choice([experts, size(dice, experts)])}
        config |= {"norm_topk_prob": dice.random() < 0.5}
    if family == "deepseek_v3":
        sides = ["qk_nope_head_dim", "v_head_dim", "kv_lora_rank", "q_lora_rank"]
        config |= {key: size(dice, 20) for key in sides} | {"num_key_value_heads": heads}
        config |= {"qk_rope_head_dim": config.pop("head_dim")}
        config |= {key: dice.randint(0, 1) for key in ("first_k_dense_replace", "n_shared_experts")}
    if family == "vit":
        patch = size(dice, 4)
        config |= {"patch_size": patch, "image_size": dice.randint(patch, 4 * patch)}
    if family == "t5":
        config |= {"d_model": width, "num_heads": heads, "num_layers": layers, "d_kv": head_width}
        config |= {"feed_forward_proj": dice.choice(["relu", "gated-gelu"])}
    if family == "whisper":
        config |= {"d_model": width, "max_source_positions": size(dice, 20)}
        for side in ("encoder", "decoder"):
            config |= {f"{side}_attention_heads": heads, f"{side}_layers": layers}
            config |= {f"{side}_ffn_dim": size(dice, 70)}
    return config


def transformer(dice: Dice, folder: Path, workload: str, families: list[str], least: int) -> Case:
    family = dice.choice(families)
    config = draw_config(dice, family, least)
    (folder / "config.json").write_text(json.dumps(config))
    decodes = family not in ENCODERS and dice.random() < 0.5
    options: Fields = {"phase": "decode" if decodes else "prefill", "batch": size(dice, 3)}
    if family != "vit":  # a narrow model affords a prompt of many bands
        options["seq"] = size(dice, 70 if decodes or config["hidden_size"] <= 16 else 20)
    if workload != "tiles":
        options["probability-bits"] = dice.choice([8, 16])
        options |= {"source": size(dice, 20)} if family == "t5" else {}
    routed = config.get("num_experts_per_tok") != config.get("num_local_experts")
    return Case([workload, "--model", folder / "config.json"], options, {}, family, routed)


def model(dice: Dice, folder: Path) -> Case:
    return transformer(dice, folder, dice.choice(["model", "model", "layer"]), FAMILIES, 1)


def tiles(dice: Dice, folder: Path) -> Case:
    case = transformer(dice, folder, "tiles", ["gpt2", "bert", "llama"], 1)
    experts = size(dice, 4)
    case.options |= {"experts": experts, "top-k": size(dice, experts), "bucket": size(dice, 4)}
    return case


def checkpoint(dice: Dice, folder: Path, least: int = 1) -> Case:
    """Only this workload has 16-bit operands, and decodes from a cache that the chip wrote."""
    family = dice.choice(["llama", "mistral", "qwen2", "qwen3", "gemma2"])
    config = draw_config(dice, family, least)
    (folder / "config.json").write_text(json.dumps(config))
    write_weights(dice, config, folder / "model.safetensors")
    tokens = ",".join(str(dice.randrange(config["vocab_size"])) for _ in range(size(dice, 14)))
    options = {"tokens": tokens, "generate": size(dice, 3)}
    options |= {key: dice.choice([8, 16]) for key in ("operand-bits", "probability-bits")}
    settings = {"weight_bits": 8} if options["operand-bits"] == 16 else {}
    return Case(["checkpoint", folder], options, settings, family)


def write_weights(dice: Dice, config: Fields, path: Path) -> None:
    """Every tensor that one of Llama's relatives reads."""
    width, ffn, head = config["hidden_size"], config["intermediate_size"], config["head_dim"]
    q, kv = head * config["num_attention_heads"], head * config["num_key_value_heads"]
    layer = {f"self_attn.{name}_norm.weight": [head] for name in "qk"}
    for name, rows in (("q", q), ("k", kv), ("v", kv)):
        layer[f"self_attn.{name}_proj.weight"] = [rows, width]
        layer[f"self_attn.{name}_proj.bias"] = [rows]
    for name in ("input", "post_attention", "pre_feedforward", "post_feedforward"):
        layer[f"{name}_layernorm.weight"] = [width]
    layer |= {f"mlp.{name}_proj.weight": [ffn, width] for name in ("gate", "up")}
    layer |= {"mlp.down_proj.weight": [width, ffn], "self_attn.o_proj.weight": [width, q]}
    table = [config["vocab_size"], width]
    shapes = {"model.embed_tokens.weight": table, "lm_head.weight": table}
    shapes["model.norm.weight"] = [width]
    for i in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{i}.{name}": shape for name, shape in layer.items()}
    values, header, data = np.random.default_rng(dice.getrandbits(64)), {}, b""
    for name, shape in shapes.items():
        start = len(data)
        data += values.normal(len(shape) == 1, shape[-1] ** -0.5, shape).astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def gemm(dice: Dice, folder: Path) -> Case:
    options = {side: size(dice, 120) for side in "mnk"}
    if dice.random() < 0.5:
        options |= {"bias": dice.randint(-9999, 9999), "multiplier": size(dice, 999), "shift": 18}
    return Case(["gemm"], options)


def layer_list(dice: Dice, folder: Path, form: str) -> Case:
    lines = ["Layer,H,W,kh,kw,Channels,Num Filter,Stride,Stride width,pad_h,pad_w,Dilation,Groups"]
    for number in range(size(dice, 2)):
        taps, dilation = [size(dice, 5) for _ in "hw"], dice.choice([1, 1, 2])
        spans = [(side - 1) * dilation + 1 for side in taps]
        pads = [dice.randint(0, span) for span in spans]
        sides = [max(s - 2 * p, 1) + size(dice, 12) - 1 for s, p in zip(spans, pads, strict=True)]
        groups = dice.choice([1, size(dice, 20)])
        channels = [groups * size(dice, max(1, 24 // groups)) for _ in "io"]
        cells = [*sides, *taps, *channels, size(dice, 3), size(dice, 3), *pads, dilation, groups]
        lines.append(",".join(map(str, [f"conv{number}", *cells])))
    (folder / "layers.csv").write_text("\n".join(lines) + "\n")
    return Case(["topology", folder / "layers.csv"], {"convolution": form, "batch": size(dice, 2)})


class Chain(networks.Graph):
    """The tests' layers read "x". Here that is the result of the layer before."""

    tip = "x"

    def add(self, operator: str, *inputs: str, name: str = "", **attributes: object) -> str:
        chained = (self.tip if each == "x" else each for each in inputs)
        return super().add(operator, *chained, name=name, **attributes)


def network(dice: Dice, folder: Path) -> Case:
    values = np.random.default_rng(dice.getrandbits(64))
    sides = [dice.randint(5, 14) for _ in range(dice.choice([1, 2, 2, 2]))]
    shape = [size(dice, 2), size(dice, 20), *sides]
    graph, x = Chain([*shape]), onnx_tests.normal(values, *shape)
    for _ in range(size(dice, 4)):
        kind = dice.choice(
            [name for name in onnx_tests.CASES if name != "groups" or shape[1] % 2 == 0]
        )
        graph.tip = onnx_tests.CASES[kind](graph, values, shape)
        shape = [
            side.dim_value for side in graph.model().graph.output[0].type.tensor_type.shape.dim
        ]
        if kind == "softmax" or min(shape[2:], default=0) < 5:  # the span of the largest window
            break
        if any(each.name == "ceil_mode" and each.i for each in graph.nodes[-1].attribute):
            break  # ONNX may infer one more window than there is
    path = folder / "network.onnx"
    if dice.random() < 0.3:
        path.write_bytes(graph.model().SerializeToString())
        return Case(["onnx", path])
    networks.quantize(graph.model(), path, [x], **dice.choice(onnx_tests.FORMS))
    return Case(["onnx", path], settings={"weight_bits": 8})


def swapped(dice: Dice, folder: Path) -> Case:
    case = dice.choice([gemm, tiles, lowered])(dice, folder)
    case.settings |= {"dataflow": "is", "weight_bits": 8}
    return case


def lowered(dice: Dice, folder: Path) -> Case:
    return layer_list(dice, folder, "lowered")


def direct(dice: Dice, folder: Path) -> Case:
    return layer_list(dice, folder, "direct")


def ring(dice: Dice, folder: Path) -> Case:
    chips, choice = dice.randint(2, 3), dice.random()
    if choice < 0.15:
        case, chips = gemm(dice, folder), dice.randint(2, 6)
        case.options["n"] += chips
    elif choice < 0.3:
        case = checkpoint(dice, folder, chips)
    else:
        families = [family for family in FAMILIES if family != "deepseek_v3"]
        case = transformer(dice, folder, dice.choice(["model", "layer"]), families, chips)
    case.options["tensor-parallel"] = chips
    return case


def pipeline(dice: Dice, folder: Path) -> Case:
    stages = dice.randint(2, 3)
    if dice.random() < 0.2:
        case = checkpoint(dice, folder, stages)
    else:
        families = [family for family in FAMILIES if family not in WITH_SOURCE]
        case = transformer(dice, folder, "model", families, stages)
    case.options |= {"pipeline-parallel": stages, "microbatches": size(dice, 3)}
    case.options["tensor-parallel"] = 1 if case.family == "deepseek_v3" else size(dice, 2)
    return case


def two_rings(dice: Dice, folder: Path) -> Case:
    """The soak adds --ffn-machine: the same chip, with another clock and DRAM."""
    case = transformer(dice, folder, dice.choice(["model", "layer"]), FAMILIES, 2)
    case.options |= {"ffn-chips": size(dice, 3)}
    case.options["tensor-parallel"] = 1 if case.family == "deepseek_v3" else size(dice, 2)
    case.options["microbatches"] = size(dice, 2)
    return case


ONE_CHIP = {
    "model": model,
    "checkpoint": checkpoint,
    "tiles": tiles,
    "gemm": gemm,
    "convolution": direct,
    "lowered": lowered,
    "onnx": network,
    "input-stationary": swapped,
}
LINKED = {"tensor-parallel": ring, "pipeline": pipeline, "two-rings": two_rings}
