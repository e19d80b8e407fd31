"""Chat examples as tokens, packed so that the questions on one table share its tokens."""

import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

QUESTION = re.compile(r"^(Question|Answer directly): ", re.MULTILINE)


@dataclass
class Pack:
    table: list[int]
    # What follows the table in each example, and how many of its last tokens are the reply.
    sequences: list[list[int]]
    replies: list[int]


def read_packs(paths: list[Path], tokenizer: Tokenizer, size: int, chance: random.Random) -> list[Pack]:
    """One pass over the examples, shuffled, with each table's split evenly into packs of at most `size`."""
    by_table = defaultdict(list)
    for path in paths:
        for line in path.read_text(encoding="utf-8").splitlines():
            *turns, reply = json.loads(line)["messages"]
            prompt = "".join(f"<|im_start|>{turn['role']}\n{turn['content']}<|im_end|>\n" for turn in turns)
            prompt += "<|im_start|>assistant\n"
            question = QUESTION.search(prompt)
            split = question.start() if question else prompt.index("\n") + 1
            by_table[prompt[:split]].append((prompt[split:], reply["content"] + "<|im_end|>"))

    def encode(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False).ids)

    packs = []
    for table, examples in sorted(by_table.items()):
        chance.shuffle(examples)
        count = -(-len(examples) // size)
        for part in (examples[first::count] for first in range(count)):
            sequences = [encode(question) + encode(reply) for question, reply in part]
            packs.append(Pack(encode(table), sequences, [len(encode(reply)) for _, reply in part]))
    chance.shuffle(packs)
    return packs
