mod grid;
mod worker;
