"""Open a result file with pyarrow, polars and pandas, and save it again with each.

Usage: data_frames.py RESULT.arrow FOLDER. Prints what each library read, as JSON.
"""

import json
import sys
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
from pyarrow import feather


def main(result: Path, folder: Path) -> None:
    table = pa.ipc.open_file(result).read_all()
    table.validate(full=True)
    frame = pl.read_ipc(result)
    prices = pl.DataFrame({"accelerator": ["H200"], "price": [5.0]})
    summary = {
        "metadata": {key.decode(): value.decode() for key, value in table.schema.metadata.items()},
        "types": {field.name: str(field.type) for field in table.schema},
        "pyarrow": table["output_tok/sec"].to_pylist(),
        "polars": frame.join(prices, on="accelerator", maintain_order="left")[
            "output_tok/sec"
        ].to_list(),
        "pandas": pd.read_feather(result)["output_tok/sec"].tolist(),
    }
    json.dump(summary, sys.stdout)

    tagged = table.append_column("tags", pa.array([["a", "b"]] * len(table)))
    tagged = tagged.append_column("day", pa.array([date(2026, 3, 1)] * len(table)))
    feather.write_feather(tagged, folder / "pyarrow.arrow", compression="lz4", chunksize=30)
    feather.write_feather(table, folder / "zstd.arrow", compression="zstd")
    feather.write_feather(pa.table({"city": ["Oslo"]}), folder / "foreign.arrow")
    newer = table.replace_schema_metadata({"servescope.format_version": "99"})
    feather.write_feather(newer, folder / "newer.arrow")
    frame.write_ipc(folder / "polars.arrow")
    pd.read_feather(result).to_feather(folder / "pandas.arrow")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
