"""`%load_ext askdf` and `%ask`."""

import os
from typing import Any

from askdf._answer import Answer
from askdf._api import ask
from askdf._native import Error

IMPORTS = (
    "import numpy as np\nimport pandas as pd\nimport askdf\nfrom askdf import to_date, to_number, to_seconds"
)


def load_ipython_extension(shell: Any) -> None:
    from IPython.core.error import UsageError
    from IPython.core.magic import no_var_expand

    latest: dict[str, Answer] = {}

    # Without this, IPython would evaluate `{...}` and `$name` in the question.
    @no_var_expand
    def magic(line: str) -> Answer:
        """%ask TABLE QUESTION

        Shows the answer, and puts its program in the next cell. TABLE is a variable that holds a
        DataFrame or a path, or else a path without spaces.
        """
        name, _, question = line.strip().partition(" ")
        is_variable = name in shell.user_ns
        if not question or not (is_variable or os.path.exists(name)):
            raise UsageError(
                "Name a DataFrame or a file, then the question, as in: %ask df Which region sold most?"
            )
        try:
            answer = ask(
                shell.user_ns[name] if is_variable else name, question.strip(), after=latest.get(name)
            )
        except Error as error:
            raise UsageError(str(error)) from None
        latest[name] = answer
        if answer.program and answer.source == "code":
            call = f"askdf.show(solution, askdf.read({name if is_variable else repr(name)}))"
            shell.set_next_input(f"{IMPORTS}\n\n{answer.program.strip()}\n\n{call}")
        return answer

    shell.register_magic_function(magic, "line", "ask")
    shell.input_transformers_cleanup.append(_keep_question_marks)


def _keep_question_marks(lines: list[str]) -> list[str]:
    """IPython takes a line that ends in `word?` for a request for help on that word."""
    if lines and lines[0].startswith("%%"):
        return lines
    kept = []
    for line in lines:
        command, _, rest = line.strip().partition(" ")
        if command == "%ask" and rest.endswith("?"):
            line = f"{line[: line.index('%')]}get_ipython().run_line_magic('ask', {rest!r})\n"
        kept.append(line)
    return kept
