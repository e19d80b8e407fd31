"""Tunes a LoRA adapter on the chat examples that `askdf dataset` writes. Run it again to resume."""

import argparse
import random
import time
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from network import Network
from packs import Pack, read_packs
from tokenizers import Tokenizer

WARM_UP_STEPS = 8
CHECKPOINT_SECONDS = 60


def main() -> None:
    options = parse_options()
    torch.manual_seed(options.seed)
    base = Path(snapshot_download(options.base, allow_patterns=["*.json", "model.safetensors"]))
    steps = plan_steps(options, Tokenizer.from_file(str(base / "tokenizer.json")))[: options.steps]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = Network(base, options.start, options.frozen_layers, device)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    options.out.mkdir(parents=True, exist_ok=True)
    checkpoint = options.out / "checkpoint.pt"
    done = resume(checkpoint, network, optimiser) if checkpoint.exists() else 0

    saved = time.monotonic()
    for step, packs in enumerate(steps[done:], done + 1):
        started = time.monotonic()
        replies = sum(sum(pack.replies) for pack in packs)
        losses = [learn(network, pack, replies, options.frozen_table) for pack in packs]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        cooling = 2 * (len(steps) - step + 1) / len(steps)
        optimiser.param_groups[0]["lr"] = options.rate * min(step / WARM_UP_STEPS, 1, cooling)
        optimiser.step()
        optimiser.zero_grad()
        shown = " ".join(f"{loss:.3f}" for loss in losses)
        print(f"step {step}/{len(steps)}  {time.monotonic() - started:.1f} s  loss {shown}", flush=True)
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step == len(steps):
            state = {"step": step, "parameters": network.parameters(), "optimiser": optimiser.state_dict()}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            saved = time.monotonic()
    network.save(options.out, options.base)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("examples", type=Path, nargs="+", help="chat JSON Lines")
    add("--out", type=Path, required=True, help="folder for the adapter and the checkpoint")
    add("--base", default="HuggingFaceTB/SmolLM2-1.7B-Instruct", help="a SmolLM2 model on the hub")
    add("--start", type=Path, help="an adapter to continue")
    add("--replay", type=Path, nargs="*", default=[], help="old examples; each step gets a few")
    add("--epochs", type=int, default=1)
    add("--steps", type=int, help="end after this many steps")
    add("--pack", type=int, default=12, help="most questions on one table in a pack")
    add("--packs", type=int, default=1, help="packs in a step")
    add("--rate", type=float, default=4e-4)
    add("--frozen-layers", type=int, default=0, help="leave this many lower layers as they are, for speed")
    add("--frozen-table", action="store_true", help="no gradient through the table's tokens, for speed")
    add("--seed", type=int, default=0)
    return parser.parse_args()


def plan_steps(options: argparse.Namespace, tokenizer: Tokenizer) -> list[list[Pack]]:
    chance = random.Random(options.seed)
    epochs = (read_packs(options.examples, tokenizer, options.pack, chance) for _ in range(options.epochs))
    packs = [pack for epoch in epochs for pack in epoch]
    steps = [packs[first : first + options.packs] for first in range(0, len(packs), options.packs)]
    for step, old in zip(steps, read_packs(options.replay, tokenizer, 2, chance), strict=False):
        step.append(old)
    return steps


def learn(network: Network, pack: Pack, replies_in_step: int, frozen_table: bool) -> float:
    """Adds the pack's gradient, and returns its mean loss on the replies' tokens."""
    with torch.set_grad_enabled(not frozen_table):
        _, table = network.run([pack.table])
    hidden, _ = network.run([sequence[:-1] for sequence in pack.sequences], table)
    parts = hidden.split([len(sequence) - 1 for sequence in pack.sequences])
    hidden = torch.cat([part[-reply:] for part, reply in zip(parts, pack.replies, strict=True)])
    targets = [t for tokens, reply in zip(pack.sequences, pack.replies, strict=True) for t in tokens[-reply:]]
    loss = torch.nn.functional.cross_entropy(
        network.logits(hidden), torch.tensor(targets, device=hidden.device)
    )
    (loss * len(targets) / replies_in_step).backward()
    return float(loss.detach())


def resume(checkpoint: Path, network: Network, optimiser: torch.optim.Optimizer) -> int:
    state = torch.load(checkpoint, map_location=network.device)
    for parameter, saved in zip(network.parameters(), state["parameters"], strict=True):
        parameter.data.copy_(saved)
    optimiser.load_state_dict(state["optimiser"])
    return int(state["step"])


if __name__ == "__main__":
    main()
