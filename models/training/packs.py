"""Chat examples as tokens, gathered so that the questions on one table share its tokens."""

import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

QUESTION = re.compile(r"^(Question|Answer directly): ", re.MULTILINE)
PLAN = re.compile(r"(def solution\(df\):\n *# PLAN:)(.*\n? *)")
# askdf writes the code of a plan that compiles, so only this share of those examples teach the code too.
WITH_CODE = 0.04

Tokens = tuple[int, ...]


@dataclass
class Example:
    table: Tokens
    question: Tokens
    reply: Tokens


def read_rounds(
    paths: list[Path], tokenizer: Tokenizer, pack: int, size: int, chance: random.Random
) -> list[list[Example]]:
    """One shuffled pass, in rounds of at least `size` examples. A table comes `pack` at a time at most."""
    by_table = defaultdict(list)
    for path in paths:
        for line in path.read_text(encoding="utf-8").split("\n")[:-1]:
            example = _example(line, tokenizer, chance)
            by_table[example.table].append(example)
    packs = []
    for examples in by_table.values():
        chance.shuffle(examples)
        count = -(-len(examples) // pack)
        packs += [examples[first::count] for first in range(count)]
    chance.shuffle(packs)
    rounds: list[list[Example]] = [[]]
    for examples in packs:
        if len(rounds[-1]) >= size:
            rounds.append([])
        rounds[-1] += examples
    for examples in rounds:
        chance.shuffle(examples)
    return rounds


def _example(line: str, tokenizer: Tokenizer, chance: random.Random) -> Example:
    record = json.loads(line)
    *turns, last = record["messages"]
    prompt = "".join(f"<|im_start|>{turn['role']}\n{turn['content']}<|im_end|>\n" for turn in turns)
    prompt += "<|im_start|>assistant\n"
    reply = last["content"] + "<|im_end|>"
    question = QUESTION.search(prompt)
    split = question.start() if question else prompt.index("\n") + 1
    plan = PLAN.match(reply)
    if plan and record.get("compiled") and chance.random() >= WITH_CODE:
        # askdf puts the opening in the prompt, and stops at the token that ends the plan's line.
        prompt, reply = prompt + plan[1], plan[2].removesuffix(" ")
    parts = (prompt[:split], prompt[split:], reply)
    return Example(*(tuple(tokenizer.encode(part, add_special_tokens=False).ids) for part in parts))
