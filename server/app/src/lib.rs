//! The command line and the Python module: two thin front ends on `askdf_answer`.

mod args;
mod commands;
mod files;
mod notebook;
mod python;
mod tables;
mod terminal;

#[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
compile_error!(
    "Without vector instructions the model is many times slower; unset RUSTFLAGS, or add `-C target-cpu=x86-64-v3` to it."
);
