"""Writes the invented business tables that the training and development questions are asked of."""

import csv
from pathlib import Path
from random import Random

import business_catalogues
import business_commerce
import business_development
import business_finance
import business_logs
import business_operations
import business_people
import business_public
import business_science
from business_columns import Row, Table

TABLES = [
    *business_commerce.TABLES,
    *business_people.TABLES,
    *business_operations.TABLES,
    *business_finance.TABLES,
    *business_science.TABLES,
    *business_public.TABLES,
    *business_logs.TABLES,
    *business_catalogues.TABLES,
    *business_development.TABLES,
]


def draw_rows(table: Table) -> list[list[str]]:
    """The table's cells, seeded by its name so that no table depends on another."""
    random = Random(table.stem)
    rows = []
    for number in range(table.rows):
        row = Row(random, number)
        cells = []
        for column in table.columns:
            value = row.values[column.header] = column.draw(row)
            blank = value is None or random.random() < column.gaps
            cells.append("" if blank else column.form.format(value))
        rows.append(cells)
    for _ in range(table.repeats):
        position = random.randrange(len(rows))
        rows.insert(position, rows[position])
    return rows


def write(table: Table, folder: Path) -> Path:
    path = folder / f"{table.stem}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(column.header for column in table.columns)
        writer.writerows(draw_rows(table))
    return path
