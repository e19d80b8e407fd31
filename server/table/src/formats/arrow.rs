//! Hands a table to pandas.

use std::io::Write;
use std::sync::Arc;

use polars_arrow::datatypes::{ArrowSchema, Field};
use polars_arrow::io::ipc::write::{FileWriter, WriteOptions};
use polars_arrow::record_batch::RecordBatchT;

use crate::TableError;
use crate::column::Column;

/// The writer copies each batch, so this bounds the memory that writing takes.
const BATCH_BYTES: usize = 16 << 20;

pub fn write_arrow(
    names: &[String],
    columns: &[&Column],
    rows: usize,
    out: &mut dyn Write,
) -> Result<(), TableError> {
    let field = |(name, column): (&String, &&Column)| {
        Field::new(name.into(), column.arrow(0..0).dtype().clone(), true)
    };
    let schema: Arc<ArrowSchema> = Arc::new(names.iter().zip(columns).map(field).collect());
    let batches = columns.iter().map(|column| column.bytes(rows)).sum::<usize>() / BATCH_BYTES + 1;
    let size = rows.div_ceil(batches).max(1);
    let write = || {
        let mut writer = FileWriter::try_new(out, schema.clone(), None, WriteOptions { compression: None })?;
        for start in (0..rows.max(1)).step_by(size) {
            let batch = start..rows.min(start + size);
            let arrays = columns.iter().map(|column| column.arrow(batch.clone())).collect();
            writer.write(&RecordBatchT::try_new(batch.len(), schema.clone(), arrays)?, None)?;
        }
        writer.finish()
    };
    write().map_err(|error| TableError::Write(error.to_string()))
}
