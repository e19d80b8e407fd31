mod fuzz;
mod notebooks;
mod programs;
mod properties;
mod text;

use proptest::test_runner::{Config, RngSeed};

fn columns() -> Vec<String> {
    ["Order", "Date", "Region", "Product", "Qty", "Unit Price", "Sales", "Paid", "size"]
        .map(String::from)
        .into()
}

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
