"""Plain pandas code that reads a table as askdf does.

Rather than repeat the reader's rules, this tries short pandas spellings and keeps those that give the very
same frame. The code that it runs is its own: a user's text enters only through `repr`.
"""

import codecs
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from askdf._worker.values import cell

COPIED = (
    "pandas alone cannot read {} as askdf does, so the export holds a copy of its cells, and will not follow "
    "changes to the file."
)
YES_NO = {"yes": True, "true": True, "y": True, "no": False, "false": False, "n": False}
GAPS = ["", "-", "–", "—", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "NULL", "null"]


def reading_code(
    table: str, options: dict[str, Any], first_line: int | None, wanted: pd.DataFrame
) -> tuple[str, str | None]:
    """Statements that set `df` from the file at `path`, and a warning if they copy the cells instead."""
    path = Path(table)
    for load in _loads(path, options, first_line, list(wanted.columns)):
        scope = {"pd": pd, "np": np, "path": path}
        if _runs(load, scope) and (fitting := _fitting(scope, options, wanted)) is not None:
            return "\n".join([load, *fitting]), None
    columns = "".join(f"\n    {name!r}: {_copy(column)}," for name, column in wanted.items())
    copy = f"# These cells are a copy of that file's.\ndf = pd.DataFrame({{{columns}\n}})"
    return copy, COPIED.format(path.name)


def _loads(path: Path, options: dict[str, Any], first_line: int | None, names: list[str]) -> Iterator[str]:
    """Ways to get the rows, the plainest first."""
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    header = options.get("header", 1)
    above = [] if isinstance(header, bool) or header == 1 else [f"skiprows={header - 1}"]
    text = [
        f"dtype={_text_dtype()}",
        "keep_default_na=False",
        f"na_values={['', *options.get('missing', [])]!r}",
    ]
    if ending == ".parquet":
        yield "df = pd.read_parquet(path)"
    elif ending in (".arrow", ".feather"):
        yield "df = pd.read_feather(path)"
    elif ending in (".jsonl", ".ndjson"):
        yield "df = pd.read_json(path, lines=True, dtype=False, precise_float=True)"
    elif ending in (".xlsx", ".xlsm", ".xls", ".ods"):
        sheet = options.get("sheet", 1)
        where = f"sheet_name={sheet - 1 if isinstance(sheet, int) else sheet!r}"
        yield f"df = pd.read_excel({', '.join(['path', where, *above, *text])})"
    else:
        dialect = ["path", *_dialect(path, options), *text]
        yield f"df = pd.read_csv({', '.join([*dialect, *above])})"
        named = [f"skiprows={first_line or 0}", f"names={names!r}", f"usecols=range({len(names)})"]
        yield f"df = pd.read_csv({', '.join([*dialect, *named, 'skipinitialspace=True'])})"


def _dialect(path: Path, options: dict[str, Any]) -> Iterator[str]:
    separator = options.get("separator", ",")
    if separator not in (",", ""):
        yield f"sep={separator!r}" if separator != " " else r"sep=r'\s+'"
    with path.open("rb") as file:
        is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    if encoding := "utf-16" if is_wide else options.get("encoding"):
        yield f"encoding={encoding!r}"
    if (quote := options.get("quote", '"')) != '"':
        yield f"quotechar={quote!r}" if quote else "quoting=3"
    if options.get("backslash"):
        yield r"escapechar='\\'"


def _fitting(scope: dict[str, Any], options: dict[str, Any], wanted: pd.DataFrame) -> list[str] | None:
    """The statements that turn `scope["df"]` into the wanted frame, if any do."""
    code = []
    if scope["df"].shape[1] != wanted.shape[1]:
        return None
    if list(scope["df"].columns) != list(wanted.columns):
        code.append(f"df.columns = {list(wanted.columns)!r}")
        _runs(code[-1], scope)
    labelled = f"df = df[~df.isin({options.get('skip', [])!r}).any(axis=1)].reset_index(drop=True)"
    for dropping in ("df = df.dropna(how='all').reset_index(drop=True)", labelled):
        rows = len(scope["df"])
        if rows > len(wanted) and _runs(dropping, scope) and len(scope["df"]) < rows:
            code.append(dropping)
    if len(scope["df"]) != len(wanted):
        return None

    groups = defaultdict(list)
    for name in wanted.columns:
        attempts = (
            way for way in _conversions(wanted[name], options) if _gives(way, scope["df"], wanted[name])
        )
        if (conversion := next(attempts, None)) is None:
            return None
        groups[conversion].append(name)
    groups.pop("df[name]", None)
    return code + [
        f"for name in {names!r}:\n    df[name] = {conversion}" for conversion, names in groups.items()
    ]


def _conversions(wanted: "pd.Series[Any]", options: dict[str, Any]) -> Iterator[str]:
    yield "df[name]"
    dtype = repr(str(wanted.dtype))
    texts = ["df[name]", "df[name].str.strip()", f"df[name].str.strip().replace({GAPS!r}, np.nan)"]
    for text in texts:
        if wanted.dtype.kind in "iuf":
            for number in _numerals(text):
                yield f"pd.to_numeric({number})"
                yield f"{number}.astype({dtype})"
        elif wanted.dtype.kind == "M":
            given = options.get("dates", {}).get(wanted.name)
            spellings = [f"format={given!r}"] if given else []
            for spelling in [
                *spellings,
                "format='ISO8601'",
                "format='mixed'",
                "format='mixed', dayfirst=True",
            ]:
                yield f"pd.to_datetime({text}, {spelling})"
                yield f"pd.to_datetime({text}, {spelling}).dt.tz_localize(None)"
        elif wanted.dtype.kind == "b":
            # By way of "boolean", a gap in later data raises an error instead of becoming True.
            cast = ".astype('boolean')" + (".astype(bool)" if wanted.dtype == bool else "")
            yield f"{text}.str.lower().map({YES_NO!r}){cast}"
            yield f"{text}{cast}"
        else:
            yield text
            yield f"{text}.replace('', np.nan).astype({_text_dtype()})"


def _numerals(text: str) -> Iterator[str]:
    yield text
    signed = rf"{text}.str.replace(r'^[^\d]*[(−–-]', '-', regex=True)"
    yield rf"{signed}.str.replace(r'[^\d.-]', '', regex=True)"
    yield rf"{signed}.str.replace(r'[^\d,-]', '', regex=True).str.replace(',', '.')"


def _gives(conversion: str, loaded: pd.DataFrame, wanted: "pd.Series[Any]") -> bool:
    scope: dict[str, Any] = {"pd": pd, "np": np, "df": loaded, "name": wanted.name}
    unit = ".dt.as_unit('us')" if wanted.dtype.kind == "M" else ""
    return _runs(f"column = {conversion}{unit}", scope) and wanted.equals(scope["column"])


def _runs(code: str, scope: dict[str, Any]) -> bool:
    """Code that warns counts as failing, so that the export runs quietly."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            exec(code, scope)
        except Exception:
            return False
    return True


def _copy(column: "pd.Series[Any]") -> str:
    dtype = repr(str(column.dtype)) if column.dtype.kind in "iufbM" else _text_dtype()
    return f"pd.Series({[cell(value) for value in column]!r}, dtype={dtype})"


def _text_dtype() -> str:
    """The type of askdf's text columns, as the installed pandas spells it."""
    older = {"2.2": "'string[pyarrow_numpy]'", "2.3": "pd.StringDtype(na_value=np.nan)"}
    return older.get(pd.__version__[:3], "'str'")
