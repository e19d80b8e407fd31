"""Tunes a LoRA adapter on the chat examples that `askdf dataset` writes. Run it again to resume."""

import argparse
import random
import time
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from network import Cache, Network
from packs import Example, Tokens, read_rounds
from tokenizers import Tokenizer

WARM_UP_STEPS = 16
CHECKPOINT_SECONDS = 60


def main() -> None:
    options = parse_options()
    torch.manual_seed(options.seed)
    base = Path(snapshot_download(options.base, allow_patterns=["*.json", "model.safetensors"]))
    rounds = plan_rounds(options, Tokenizer.from_file(str(base / "tokenizer.json")))[: options.rounds]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = Network(base, options.start, options.frozen_layers, device)
    if options.compile:
        network.compile()
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    options.out.mkdir(parents=True, exist_ok=True)
    checkpoint = options.out / "checkpoint.pt"
    done = resume(checkpoint, network, optimiser) if checkpoint.exists() else 0

    saved = time.monotonic()
    step, steps = sum(map(len, rounds[:done])), sum(map(len, rounds))
    for number, batches in enumerate(rounds[done:], done + 1):
        started, losses = time.monotonic(), []
        tables: dict[Tokens, Cache] = {}
        for batch in batches:
            if not options.frozen_table:
                tables.clear()
            with torch.set_grad_enabled(not options.frozen_table):
                read_tables(network, batch, tables)
            losses.append(learn(network, batch, tables))
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            step += 1
            cooling = 1.5 * (steps - step + 1) / steps
            optimiser.param_groups[0]["lr"] = options.rate * min(step / WARM_UP_STEPS, 1, cooling)
            optimiser.step()
            optimiser.zero_grad()
        seconds, loss = time.monotonic() - started, sum(losses) / len(losses)
        print(f"round {number}/{len(rounds)}  {seconds:.1f} s  loss {loss:.2f} an example", flush=True)
        if time.monotonic() - saved > CHECKPOINT_SECONDS or number == len(rounds):
            state = {"round": number, "parameters": network.parameters(), "optimiser": optimiser.state_dict()}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            network.save(options.out, options.base)
            saved = time.monotonic()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("examples", type=Path, nargs="+", help="chat JSON Lines")
    add("--out", type=Path, required=True, help="folder for the adapter and the checkpoint")
    add("--base", default="HuggingFaceTB/SmolLM2-1.7B-Instruct", help="a SmolLM2 model on the hub")
    add("--start", type=Path, help="an adapter to continue")
    add("--epochs", type=int, default=1)
    add("--rounds", type=int, help="end after this many rounds")
    add("--pack", type=int, default=32, help="most questions on one table that come together")
    add("--round", type=int, default=144, help="examples that are shuffled together, from a few packs")
    add("--batch", type=int, default=12, help="examples in a step")
    add("--rate", type=float, default=4e-4)
    add("--frozen-layers", type=int, default=0, help="leave this many lower layers as they are, for speed")
    add("--frozen-table", action="store_true", help="read a table once a round, with no gradient, for speed")
    add("--compile", action="store_true", help="faster after a slow start; needs a C++ compiler")
    add("--seed", type=int, default=0)
    return parser.parse_args()


def plan_rounds(options: argparse.Namespace, tokenizer: Tokenizer) -> list[list[list[Example]]]:
    """Each round as its batches."""
    chance = random.Random(options.seed)
    rounds = []
    for _ in range(options.epochs):
        for examples in read_rounds(options.examples, tokenizer, options.pack, options.round, chance):
            count = max(1, len(examples) // options.batch)
            rounds.append([examples[first::count] for first in range(count)])
    return rounds


def read_tables(network: Network, batch: list[Example], tables: dict[Tokens, Cache]) -> None:
    new = list(dict.fromkeys(example.table for example in batch if example.table not in tables))
    if new:
        _, caches = network.run([list(table) for table in new], [[] for _ in new])
        tables.update(zip(new, caches, strict=True))


def learn(network: Network, batch: list[Example], tables: dict[Tokens, Cache]) -> float:
    """Computes the batch's gradient, and returns the mean loss of a whole reply."""
    sequences = [[*example.question, *example.reply[:-1]] for example in batch]
    hidden, _ = network.run(sequences, [tables[example.table] for example in batch])
    parts = zip(hidden.split([len(sequence) for sequence in sequences]), batch, strict=True)
    hidden = torch.cat([part[-len(example.reply) :] for part, example in parts])
    targets = torch.tensor([token for example in batch for token in example.reply], device=hidden.device)
    loss = network.loss(hidden, targets) / len(batch)
    loss.backward()
    return float(loss.detach())


def resume(checkpoint: Path, network: Network, optimiser: torch.optim.Optimizer) -> int:
    state = torch.load(checkpoint, map_location=network.device)
    for parameter, saved in zip(network.parameters(), state["parameters"], strict=True):
        parameter.data.copy_(saved)
    optimiser.load_state_dict(state["optimiser"])
    return int(state["round"])


if __name__ == "__main__":
    main()
