"""A Llama model with a LoRA adapter, run on several questions that share one table's tokens."""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from integer_product import Factor, IntegerProduct
from safetensors.torch import load_file, save_file
from torch.nn import functional

RANK, ALPHA = 16, 32
ATTENTION = [f"self_attn.{name}_proj" for name in "qkvo"]
FEED_FORWARD = [f"mlp.{name}_proj" for name in ("gate", "up", "down")]

Product = Callable[[torch.Tensor], torch.Tensor]
KeysAndValues = tuple[torch.Tensor, torch.Tensor]


class Network:
    def __init__(self, base: Path, adapter: Path | None, frozen_layers: int, device: str) -> None:
        self.config = json.loads((base / "config.json").read_text())
        self.device = device
        weights = {name: w.bfloat16() for name, w in load_file(base / "model.safetensors", device).items()}
        self.embedding = weights["model.embed_tokens.weight"]
        self.head = self._product(weights.get("lm_head.weight", self.embedding), learns=True)
        self.norms = {name: weight.clone() for name, weight in weights.items() if "norm" in name}
        self.adapter = load_file(adapter / "adapter_model.safetensors", device) if adapter else {}
        self.products: dict[str, Product] = {}
        for layer in range(self.config["num_hidden_layers"]):
            for part in ATTENTION + FEED_FORWARD:
                name = f"model.layers.{layer}.{part}"
                self.products[name] = self._adapted(
                    name, weights.pop(f"{name}.weight"), layer >= frozen_layers
                )

    def parameters(self) -> list[torch.Tensor]:
        return [tensor for _, tensor in sorted(self.adapter.items()) if tensor.requires_grad]

    def save(self, folder: Path, base_name: str) -> None:
        tensors = {name: tensor.detach().half().cpu() for name, tensor in self.adapter.items()}
        save_file(tensors, folder / "adapter_model.safetensors")
        config = {
            "peft_type": "LORA",
            "task_type": "CAUSAL_LM",
            "base_model_name_or_path": base_name,
            "r": RANK,
            "lora_alpha": ALPHA,
            "target_modules": [part.split(".")[1] for part in ATTENTION + FEED_FORWARD],
        }
        (folder / "adapter_config.json").write_text(json.dumps(config, indent=2) + "\n")

    def logits(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.head(self._norm(hidden, "model.norm")).float()

    def run(
        self, sequences: list[list[int]], table: list[KeysAndValues] | None = None
    ) -> tuple[torch.Tensor, list[KeysAndValues]]:
        """The hidden states of `sequences`, end to end. Each sees `table` and itself, and no other."""
        start = table[0][0].shape[2] if table else 0
        lengths = [len(sequence) for sequence in sequences]
        hidden = self.embedding[[token for sequence in sequences for token in sequence]]
        width = self.config["hidden_size"] // self.config["num_attention_heads"]
        places = torch.cat([torch.arange(start, start + length) for length in lengths])
        angles = torch.outer(places, self.config["rope_theta"] ** (-torch.arange(0, width, 2) / width))
        cos, sin = (part.repeat(1, 2).to(hidden) for part in (angles.cos(), angles.sin()))

        def rotate(heads: torch.Tensor) -> torch.Tensor:
            first, second = heads.chunk(2, -1)
            return heads * cos + torch.cat([-second, first], -1) * sin

        cache = []
        for layer in range(self.config["num_hidden_layers"]):
            name = f"model.layers.{layer}"
            *inputs, output = (self.products[f"{name}.{part}"] for part in ATTENTION)
            normed = self._norm(hidden, f"{name}.input_layernorm")
            q, k, v = (part(normed).view(1, len(hidden), -1, width).transpose(1, 2) for part in inputs)
            q, k = rotate(q), rotate(k)
            cache.append((k, v))
            pieces = zip(q.split(lengths, 2), k.split(lengths, 2), v.split(lengths, 2), strict=True)
            attended = torch.cat([_attend(*piece, table[layer] if table else None) for piece in pieces], 2)
            hidden = hidden + output(attended.transpose(1, 2).reshape(len(hidden), -1))
            gate, up, down = (self.products[f"{name}.{part}"] for part in FEED_FORWARD)
            normed = self._norm(hidden, f"{name}.post_attention_layernorm")
            hidden = hidden + down(functional.silu(gate(normed)) * up(normed))
        return hidden, cache

    def _norm(self, hidden: torch.Tensor, name: str) -> torch.Tensor:
        weight = self.norms[f"{name}.weight"]
        return functional.rms_norm(hidden, weight.shape, weight, self.config["rms_norm_eps"])

    def _product(self, weight: torch.Tensor, learns: bool) -> Product:
        if self.device != "cpu":
            return lambda rows: functional.linear(rows, weight)
        forward, backward = Factor(weight), Factor(weight.T) if learns else None
        return lambda rows: IntegerProduct.apply(rows, forward, backward)

    def _adapted(self, name: str, weight: torch.Tensor, learns: bool) -> Product:
        outputs, inputs = weight.shape
        fresh = {"A": (torch.rand(RANK, inputs) * 2 - 1) / inputs**0.5, "B": torch.zeros(outputs, RANK)}
        for letter, initial in fresh.items():
            key = f"base_model.model.{name}.lora_{letter}.weight"
            tensor = self.adapter.get(key, initial).to(self.device, torch.float32)
            self.adapter[key] = fresh[letter] = tensor.requires_grad_(learns)
        a, b = fresh["A"], fresh["B"]
        if not learns:
            return self._product((weight + ALPHA / RANK * b @ a).bfloat16(), learns)
        frozen = self._product(weight, learns)
        return lambda rows: torch.addmm(
            frozen(rows), rows @ a.bfloat16().T, b.bfloat16().T, alpha=ALPHA / RANK
        )


def _attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, table: KeysAndValues | None) -> torch.Tensor:
    if table is None:
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    k, v = torch.cat([table[0], k], 2), torch.cat([table[1], v], 2)
    visible = torch.ones(q.shape[2], k.shape[2], dtype=torch.bool, device=q.device).tril(table[0].shape[2])
    return functional.scaled_dot_product_attention(q, k, v, visible, enable_gqa=True)
