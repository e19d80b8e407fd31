"""Asks PandasAI one question, and prints the seconds and the answer. It needs a Python of its own."""

import json
import os
import sys
import threading
import time
from typing import Any
from urllib.request import urlopen

os.environ["DO_NOT_TRACK"] = "true"

import pandas as pd
import pandasai
from pandasai.llm.base import LLM

url, table, question, patience = sys.argv[1:]


class Served(LLM):  # type: ignore[misc]
    type = "llama.cpp"

    def call(self, instruction: Any, context: Any = None) -> str:
        request = {"messages": [{"role": "user", "content": instruction.to_string()}], "temperature": 0}
        with urlopen(url, json.dumps(request).encode()) as response:
            return str(json.load(response)["choices"][0]["message"]["content"])


def finish(value: Any) -> None:
    items = None if value is None else pd.DataFrame(value if pd.api.types.is_list_like(value) else [value])
    answer = None if items is None else items.to_numpy().ravel().tolist()
    print(json.dumps([time.perf_counter() - started, answer], default=str), flush=True)
    os._exit(0)


pandasai.config.set({"llm": Served(), "save_logs": False})
frame = pandasai.DataFrame(pd.read_csv(table, sep=None, engine="python"), _table_name="data")
started = time.perf_counter()
threading.Timer(float(patience), finish, [None]).start()
try:
    response = pandasai.Agent([frame]).chat(question)
    finish(None if response.type == "error" else response.value)
except Exception as error:
    print(repr(error), file=sys.stderr)
    finish(None)
