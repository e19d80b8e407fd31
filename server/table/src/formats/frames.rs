//! Parquet and Arrow, whose columns come with types.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use chrono::{DateTime, FixedOffset, NaiveTime};
use chrono_tz::Tz;
use polars_arrow::array::PrimitiveArray;
use polars_arrow::datatypes::{ArrowDataType, ArrowSchemaRef};
use polars_core::prelude::{DataFrame, DataType, PolarsResult, Series, TimeUnit};
use polars_io::SerReader;
use polars_io::ipc::IpcReader;
use polars_io::mmap::MmapBytesReader;
use polars_io::parquet::read::ParquetReader;
use rayon::prelude::*;

use crate::cells::{Cells, tidy};
use crate::column::Column;
use crate::input::Input;
use crate::limits::Limits;
use crate::note::excerpt;
use crate::parse::date::{DAY, SECOND};
use crate::sheet::{Origin, Sheet, Wanted, picked, unique_names};
use crate::totals::Labelled;
use crate::{Note, NoteKind, TableError};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Parquet,
    Arrow,
}

pub fn read(input: &Input, format: Format, wanted: Wanted) -> Result<Sheet, TableError> {
    let (file, limits) = (input.file()?, Limits::new(&input.name));
    let bytes = if file.is_none() { input.bytes()? } else { Default::default() };
    let source: Box<dyn MmapBytesReader> = match file {
        Some(file) => Box::new(file),
        None => Box::new(Cursor::new(&*bytes)),
    };
    let mut frames = Frames { name: &input.name, format, source };
    let (schema, rows) = frames.guarded(Frames::describe)?;
    limits.columns(schema.len())?;

    let mut sheet = Sheet { origin: Origin::Typed, ..Sheet::default() };
    let (mut fields, mut written) = (Vec::new(), Vec::new());
    for (at, field) in schema.iter_values().enumerate() {
        // pandas saves its row numbers under this name.
        if field.name.starts_with("__index_level_") && field.dtype == ArrowDataType::Int64 {
            continue;
        }
        if is_readable(&field.dtype) {
            fields.push(at);
            written.push(field.name.to_string());
        } else {
            let message = format!(
                "The column {} is set aside: it holds nested or binary values.",
                excerpt(&field.name)
            );
            sheet.report.notes.push(Note::new(NoteKind::SetAside, message));
        }
    }
    if fields.is_empty() {
        return Err(TableError::Empty(input.name.clone()));
    }
    sheet.names = unique_names(&written, None, &mut sheet.report.notes);
    let picks = picked(&sheet.names, wanted);
    // One column is read even if none is wanted, to count the rows.
    let loaded: Vec<usize> =
        (0..fields.len()).filter(|&at| picks[at] || format == Format::Arrow || at == 0).collect();
    limits.lines(rows)?;
    limits.memory((rows * loaded.len() * 16) as u64)?;
    let (rows, columns) =
        frames.guarded(|frames| frames.load(loaded.iter().map(|&at| fields[at]).collect(), None))?;
    sheet.rows = rows;
    sheet.columns.resize_with(fields.len(), || None);
    for (at, column) in loaded.into_iter().zip(columns) {
        limits.column_text(column.bytes(0))?;
        sheet.columns[at] = Some(column);
    }

    if let Some(last) = rows.checked_sub(1) {
        let cells: Vec<Option<String>> = if sheet.columns.iter().all(Option::is_some) {
            sheet.columns.iter().flatten().map(|column| column.cell(last)).collect()
        } else {
            frames
                .guarded(|frames| frames.load(fields, Some((last, 1))))?
                .1
                .iter()
                .map(|column| column.cell(0))
                .collect()
        };
        let cells: Vec<String> = cells.into_iter().map(Option::unwrap_or_default).collect();
        sheet.labelled.extend(Labelled::find(last, &cells, true, &mut sheet.summed));
    }
    Ok(sheet)
}

struct Frames<'a> {
    name: &'a str,
    format: Format,
    source: Box<dyn MmapBytesReader + 'a>,
}

impl Frames<'_> {
    /// polars panics on some damaged files.
    fn guarded<T>(&mut self, read: impl FnOnce(&mut Self) -> PolarsResult<T>) -> Result<T, TableError> {
        let (name, format) = (self.name, if self.format == Format::Parquet { "Parquet" } else { "Arrow" });
        match catch_unwind(AssertUnwindSafe(|| read(self))) {
            Ok(result) => result.map_err(|error| TableError::damaged(name, format, error)),
            Err(_) => Err(TableError::damaged(name, format, "its data can't be decoded")),
        }
    }

    /// The schema, and the number of rows where that is known before reading.
    fn describe(&mut self) -> PolarsResult<(ArrowSchemaRef, usize)> {
        if self.format == Format::Arrow {
            return Ok((IpcReader::new(&mut self.source).schema()?, 0));
        }
        let mut reader = ParquetReader::new(&mut self.source);
        Ok((reader.schema()?, reader.num_rows()?))
    }

    /// The values are copied out, so nothing keeps the file mapped.
    fn load(
        &mut self,
        fields: Vec<usize>,
        slice: Option<(usize, usize)>,
    ) -> PolarsResult<(usize, Vec<Column>)> {
        self.source.rewind()?;
        let frame: DataFrame = match self.format {
            Format::Arrow => IpcReader::new(&mut self.source).with_projection(Some(fields)).finish()?,
            Format::Parquet => ParquetReader::new(&mut self.source)
                .with_projection(Some(fields))
                .with_slice(slice)
                .finish()?,
        };
        let rows = frame.height();
        let columns =
            frame.into_columns().into_par_iter().map(|column| convert(column.as_materialized_series()));
        Ok((rows, columns.collect::<PolarsResult<_>>()?))
    }
}

fn is_readable(dtype: &ArrowDataType) -> bool {
    use ArrowDataType::*;
    match dtype {
        List(inner) | LargeList(inner) => is_readable(&inner.dtype),
        Dictionary(_, values, _) => is_readable(values),
        Null | Boolean | Utf8 | LargeUtf8 | Utf8View | Float32 | Float64 | Decimal(..) => true,
        Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => true,
        Date32 | Date64 | Timestamp(..) | Time32(_) | Time64(_) | Duration(_) => true,
        _ => false,
    }
}

fn convert(series: &Series) -> PolarsResult<Column> {
    let integers = |scale: &dyn Fn(i64) -> Option<i64>| -> PolarsResult<PrimitiveArray<i64>> {
        let physical = series.to_physical_repr().cast(&DataType::Int64)?;
        Ok(physical.i64()?.iter().map(|value| scale(value?)).collect())
    };
    let micros = |value: i64, unit: &TimeUnit| match unit {
        TimeUnit::Nanoseconds => Some(value.div_euclid(1000)),
        TimeUnit::Microseconds => Some(value),
        TimeUnit::Milliseconds => value.checked_mul(1000),
    };
    let floats = |values: &mut dyn Iterator<Item = Option<f64>>| {
        Column::Float(values.map(|value| value.filter(|value| !value.is_nan())).collect())
    };
    Ok(match series.dtype() {
        DataType::Boolean => Column::YesNo(series.bool()?.iter().collect()),
        DataType::UInt64 if series.u64()?.iter().flatten().any(|value| i64::try_from(value).is_err()) => {
            Column::Unsigned(series.u64()?.iter().collect())
        }
        dtype if dtype.is_integer() => Column::integers(integers(&Some)?),
        // Widening 0.1 directly gives 0.10000000149.
        DataType::Float32 => floats(&mut series.f32()?.iter().map(|value| value?.to_string().parse().ok())),
        DataType::Decimal(_, 0) if series.strict_cast(&DataType::Int64).is_ok() => {
            convert(&series.cast(&DataType::Int64)?)?
        }
        DataType::Float64 | DataType::Decimal(..) => {
            floats(&mut series.cast(&DataType::Float64)?.f64()?.iter())
        }
        DataType::Date => Column::Date(integers(&|days| days.checked_mul(DAY))?),
        DataType::Datetime(unit, zone) => {
            let local = clock(zone.as_ref().map_or("UTC", |zone| zone.as_str()));
            Column::Date(integers(&|value| local(micros(value, unit)?))?)
        }
        // As h:mm:ss, which is how a CSV file has them and what to_seconds reads.
        DataType::Duration(unit) => {
            let values = integers(&|value| micros(value, unit))?;
            Column::Text(
                values
                    .iter()
                    .map(|micros| micros.map_or(String::new(), |&micros| duration(micros)))
                    .collect(),
            )
        }
        DataType::Time => {
            let values = integers(&|nanos| Some(nanos / 1000))?;
            Column::Text(
                values
                    .iter()
                    .map(|micros| micros.map_or(String::new(), |&micros| duration(micros)))
                    .collect(),
            )
        }
        DataType::List(_) => {
            let mut cells = Cells::default();
            for row in 0..series.len() {
                let Some(items) = series.list()?.get_as_series(row) else {
                    cells.push("");
                    continue;
                };
                let column = convert(&items)?;
                cells.push(
                    &(0..items.len()).filter_map(|item| column.cell(item)).collect::<Vec<_>>().join(", "),
                );
            }
            Column::Text(cells)
        }
        _ => Column::Text(
            series
                .cast(&DataType::String)?
                .str()?
                .iter()
                .map(|cell| tidy(cell.unwrap_or_default()))
                .collect(),
        ),
    })
}

/// Converts from UTC to the clock of a named zone or a fixed offset.
fn clock(zone: &str) -> impl Fn(i64) -> Option<i64> + use<> {
    let (named, fixed) =
        (zone.parse::<Tz>().ok().filter(|zone| *zone != Tz::UTC), zone.parse::<FixedOffset>().ok());
    move |micros| match named {
        Some(zone) => Some(
            DateTime::from_timestamp_micros(micros)?
                .with_timezone(&zone)
                .naive_local()
                .and_utc()
                .timestamp_micros(),
        ),
        None => micros.checked_add(fixed.map_or(0, |offset| i64::from(offset.local_minus_utc()) * SECOND)),
    }
}

pub fn duration(micros: i64) -> String {
    const HOUR: u64 = 3_600_000_000;
    let (sign, size) = (if micros < 0 { "-" } else { "" }, micros.unsigned_abs());
    let rest = NaiveTime::MIN + chrono::Duration::microseconds((size % HOUR) as i64);
    format!("{sign}{:02}:{}", size / HOUR, rest.format("%M:%S%.f"))
}
