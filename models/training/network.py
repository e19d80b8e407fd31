"""A Llama model with a LoRA adapter, run on questions that share their tables' tokens."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from integer_product import IntegerProduct, quantise
from safetensors.torch import load_file, save_file
from torch.nn import functional

RANK, ALPHA = 16, 32
# The projections that read the same input, and so are one matrix product.
PRODUCTS = [
    ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    ["self_attn.o_proj"],
    ["mlp.gate_proj", "mlp.up_proj"],
    ["mlp.down_proj"],
]

# Each layer's keys and values.
Cache = list[tuple[torch.Tensor, torch.Tensor]]


@dataclass
class Product:
    # The weight itself on a GPU; on a CPU, the factors that IntegerProduct takes.
    frozen: list[torch.Tensor]
    sizes: list[int]
    adapters: list[tuple[torch.Tensor, torch.Tensor]]

    def __call__(self, rows: torch.Tensor) -> list[torch.Tensor]:
        product = functional.linear if len(self.frozen) == 1 else IntegerProduct.apply
        parts = list(product(rows, *self.frozen).split(self.sizes, 1))
        if self.adapters:
            narrow = (rows @ torch.cat([a for a, _ in self.adapters]).bfloat16().T).split(RANK, 1)
            for place, (_, b) in enumerate(self.adapters):
                parts[place] = parts[place] + narrow[place] @ (ALPHA / RANK * b).bfloat16().T
        return parts


@dataclass
class Layer:
    norms: list[torch.Tensor]
    epsilon: float
    products: list[Product]

    def before_attention(
        self, hidden: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor
    ) -> list[torch.Tensor]:
        normed = functional.rms_norm(hidden, self.norms[0].shape, self.norms[0], self.epsilon)
        q, k, v = (part.unflatten(1, (-1, 2, cos.shape[-1])) for part in self.products[0](normed))
        rotated = [
            torch.stack([h[:, :, 0] * cos - h[:, :, 1] * sin, h[:, :, 1] * cos + h[:, :, 0] * sin], 2)
            for h in (q, k)
        ]
        each = (heads.repeat_interleave(q.shape[1] // heads.shape[1], 1) for heads in (*rotated, v))
        return [heads.flatten(2).bfloat16().contiguous() for heads in each]

    def after_attention(self, hidden: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
        hidden = hidden + self.products[1](attended)[0]
        normed = functional.rms_norm(hidden, self.norms[1].shape, self.norms[1], self.epsilon)
        gate, up = self.products[2](normed)
        return hidden + self.products[3](functional.silu(gate) * up)[0]


class Network:
    def __init__(self, base: Path, adapter: Path | None, frozen_layers: int, device: str) -> None:
        self.config = json.loads((base / "config.json").read_text())
        self.device = device
        weights = {name: w.bfloat16() for name, w in load_file(base / "model.safetensors", device).items()}
        self.embedding = weights["model.embed_tokens.weight"].clone()
        head = weights.get("lm_head.weight", self.embedding)
        self.head = Product(self._frozen(head, learns=True), [len(head)], [])
        self.norm = weights["model.norm.weight"].clone()
        self.adapter = load_file(adapter / "adapter_model.safetensors", device) if adapter else {}
        self.layers = [
            self._layer(f"model.layers.{number}", weights, number >= frozen_layers)
            for number in range(self.config["num_hidden_layers"])
        ]
        self._parts: list[Callable[..., Any]] = [
            Layer.before_attention,
            _attend,
            Layer.after_attention,
            _loss,
        ]

    def compile(self) -> None:
        """Fuses the work between the matrix products, which otherwise takes half of a CPU's time."""
        self._parts = [torch.compile(part) for part in self._parts]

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
            "target_modules": [part.split(".")[1] for parts in PRODUCTS for part in parts],
        }
        (folder / "adapter_config.json").write_text(json.dumps(config, indent=2) + "\n")

    def loss(self, hidden: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        normed = functional.rms_norm(hidden, self.norm.shape, self.norm, self.config["rms_norm_eps"])
        return self._parts[-1](self.head, *_any_length(normed, targets))

    def run(self, sequences: list[list[int]], tables: list[Cache]) -> tuple[torch.Tensor, list[Cache]]:
        """The hidden states of `sequences`, end to end, and the cache of each that has no table.

        Each sees its own entry of `tables`, which may be empty, and itself.
        """
        lengths = [len(sequence) for sequence in sequences]
        starts = [table[0][0].shape[1] if table else 0 for table in tables]
        hidden = self.embedding[[token for sequence in sequences for token in sequence]]
        width = self.config["hidden_size"] // self.config["num_attention_heads"]
        places = torch.cat([torch.arange(s, s + n) for s, n in zip(starts, lengths, strict=True)])
        angles = torch.outer(places, self.config["rope_theta"] ** (-torch.arange(0, width, 2) / width))
        cos, sin = (part[:, None].to(self.device) for part in (angles.cos(), angles.sin()))
        caches: list[Cache] = [[] for _ in sequences]
        before, attend, after, _ = self._parts
        for number, layer in enumerate(self.layers):
            heads = (part.split(lengths) for part in before(layer, *_any_length(hidden, cos, sin)))
            attended = []
            for *pieces, table, cache in zip(*heads, tables, caches, strict=True):
                q, k, v = (piece.transpose(0, 1).contiguous() for piece in pieces)
                if table:
                    attended.append(attend(*_any_length(q, k, v, *table[number], axis=1)))
                else:
                    cache.append((k, v))
                    attended.append(_attend_alone(q, k, v))
            hidden = after(layer, *_any_length(hidden, torch.cat(attended)))
        return hidden, caches

    def _frozen(self, weight: torch.Tensor, learns: bool) -> list[torch.Tensor]:
        if self.device != "cpu":
            return [weight]
        return [*quantise(weight), *(quantise(weight.T.contiguous()) if learns else ())]

    def _layer(self, name: str, weights: dict[str, torch.Tensor], learns: bool) -> Layer:
        norms = [weights[f"{name}.{at}_layernorm.weight"].clone() for at in ("input", "post_attention")]
        products = []
        for parts in PRODUCTS:
            matrices = [weights.pop(f"{name}.{part}.weight") for part in parts]
            adapters = [self._adapter(f"{name}.{p}", m, learns) for p, m in zip(parts, matrices, strict=True)]
            if not learns:
                pairs = zip(matrices, adapters, strict=True)
                matrices, adapters = [(m + ALPHA / RANK * b @ a).bfloat16() for m, (a, b) in pairs], []
            products.append(
                Product(self._frozen(torch.cat(matrices), learns), [len(m) for m in matrices], adapters)
            )
        return Layer(norms, self.config["rms_norm_eps"], products)

    def _adapter(self, name: str, weight: torch.Tensor, learns: bool) -> tuple[torch.Tensor, torch.Tensor]:
        outputs, inputs = weight.shape
        pair = {"A": (torch.rand(RANK, inputs) * 2 - 1) / inputs**0.5, "B": torch.zeros(outputs, RANK)}
        for letter, initial in pair.items():
            key = f"base_model.model.{name}.lora_{letter}.weight"
            tensor = self.adapter.get(key, initial).to(self.device, torch.float32)
            self.adapter[key] = pair[letter] = tensor.requires_grad_(learns)
        return pair["A"], pair["B"]


def _any_length(*tensors: torch.Tensor, axis: int = 0) -> tuple[torch.Tensor, ...]:
    for tensor in tensors:
        torch._dynamo.maybe_mark_dynamic(tensor, axis)
    return tensors


def _attend(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, table_k: torch.Tensor, table_v: torch.Tensor
) -> torch.Tensor:
    """Each tensor is (head, token, width). The library's attention would also derive the table's gradient."""
    places = torch.arange(q.shape[1], device=q.device)
    scale = q.shape[2] ** -0.5
    own = ((q @ k.mT).float() * scale).masked_fill(places[:, None] < places, -torch.inf)
    shared = (q @ table_k.mT).float() * scale
    most = torch.maximum(own.amax(2, keepdim=True), shared.amax(2, keepdim=True)).detach()
    own, shared = (own - most).exp(), (shared - most).exp()
    total = own.sum(2, keepdim=True) + shared.sum(2, keepdim=True)
    attended = (own.bfloat16() @ v + shared.bfloat16() @ table_v) / total
    return attended.bfloat16().transpose(0, 1).flatten(1)


def _attend_alone(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    attended = functional.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)
    return attended[0].transpose(0, 1).flatten(1)


def _loss(head: Product, normed: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.cross_entropy(head(normed)[0].float(), targets, reduction="sum")
