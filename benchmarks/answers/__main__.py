"""Times the wait from question to executed answer, through each interface and beside the peers.

docs/performance.md has the command and what each row means.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import interfaces
import limits
import peers
from cases import sample
from trials import report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("questions", type=Path, nargs="+", help="questions.jsonl files and WikiTableQuestions .tsv files")
    add("--tables", type=int, default=3, help="tables from each file")
    add("--each", type=int, default=4, help="questions on each table")
    add("--llama-server", type=Path, help="llama.cpp's server, built for this machine; the peers need it")
    add("--whole-programs", type=Path, help="GGUF of a tuned model that writes each program out in full")
    add("--untuned", type=Path, help="GGUF of the base model, for PandasAI")
    add("--pandasai", type=Path, help="a Python that has pandasai 3.0.0")
    add("--patience", type=float, default=90, help="seconds after which PandasAI is stopped")
    options = parser.parse_args()
    if (options.whole_programs or options.untuned) and not options.llama_server:
        parser.error("the peers need --llama-server")
    if bool(options.untuned) != bool(options.pandasai):
        parser.error("--untuned and --pandasai go together")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables = [t for path in options.questions for t in sample(path, options.tables, options.each, folder)]
        report("command line, cold", interfaces.command_line(tables))
        scored = interfaces.evaluation(tables, folder)
        for title, trials in [
            ("command line", scored),
            ("Python", interfaces.python(tables)),
            ("language server", interfaces.editor(tables, folder)),
        ]:
            report(f"{title}, first on a table", [trial for trial in trials if trial.is_first])
            report(f"{title}, warm", [trial for trial in trials if not trial.is_first])
        if options.whole_programs:
            trials = peers.whole_programs(tables, options.llama_server, options.whole_programs)
            report("llama.cpp, first on a table", [trial for trial in trials if trial.is_first])
            report("llama.cpp, warm", [trial for trial in trials if not trial.is_first])
        if options.pandasai:
            setup = (options.llama_server, options.untuned, options.pandasai, options.patience)
            trials = peers.pandasai(tables, *setup)
            late = sum(trial.seconds >= options.patience for trial in trials)
            report(f"PandasAI ({late} stopped)", trials)
        warm = [trial for trial in scored if not trial.is_first]
        generated = statistics.median(trial.cost["generated"] for trial in warm)
        print(f"tokens generated for a warm question: median {generated}")
        limits.floor(tables, warm, folder)
        limits.own_work(folder)


if __name__ == "__main__":
    main()
