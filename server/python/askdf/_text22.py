"""Text columns for pandas 2.2, which makes `.str.contains` NaN at a gap and then can't filter by it."""

from typing import Any

import pandas as pd

DTYPE: Any = pd.api.types.pandas_dtype("string[pyarrow_numpy]")
_Array: Any = DTYPE.construct_array_type()


class TextArray(_Array):  # type: ignore[misc]
    """A gap contains nothing, as in later versions. Filtered and derived columns keep this class."""

    def _str_contains(
        self, pat: Any, case: bool = True, flags: int = 0, na: Any = None, regex: bool = True
    ) -> Any:
        return super()._str_contains(pat, case, flags, False if pd.isna(na) else na, regex)
