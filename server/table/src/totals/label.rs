//! Whether a row calls itself a total.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::parse::Shape;

const TOTAL: [&str; 32] = [
    "total",
    "totals",
    "subtotal",
    "subtotals",
    "sum",
    "totaal",
    "totale",
    "totales",
    "totaux",
    "totalt",
    "gesamt",
    "insgesamt",
    "gesamtergebnis",
    "gesamtsumme",
    "summe",
    "zwischensumme",
    "somme",
    "summa",
    "totais",
    "razem",
    "celkem",
    "yhteensä",
    "toplam",
    "összesen",
    "합계",
    "總計",
    "合計",
    "合计",
    "总计",
    "小計",
    "итого",
    "всего",
];
const QUALIFIER: [&str; 8] = ["grand", "sub", "overall", "general", "général", "all", "career", "net"];
const OVERALL: [&str; 7] = ["all", "overall", "combined", "altogether", "average", "ensemble", "suma"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Strength {
    /// "All regions", "Average".
    Hint,
    /// "Total sales", and also "Total Recall".
    Opens,
    /// "West total".
    Closes,
    /// "Total", "Grand total:".
    Plain,
}

pub struct Labelled {
    pub row: usize,
    pub label: String,
    pub strength: Strength,
}

impl Labelled {
    /// A mere hint counts only at an `edge` of the table. Adds to `summed` where a labelled row has numbers.
    pub fn find(row: usize, cells: &[String], edge: bool, summed: &mut BTreeSet<usize>) -> Option<Labelled> {
        let shapes: Vec<Shape> = cells.iter().map(|cell| Shape::of(cell)).collect();
        let mut texts = cells.iter().zip(&shapes).filter(|(_, shape)| **shape == Shape::Text).enumerate();
        let (label, strength) = texts.find_map(|(nth, (cell, _))| {
            // Further right, a phrase is a remark about the row and not its name.
            let counts = |found: &Strength| {
                *found == Strength::Plain || (nth < 2 && (edge || *found > Strength::Hint))
            };
            Some((cell.clone(), strength(cell).filter(counts)?))
        })?;
        let numbers: Vec<usize> = (0..cells.len()).filter(|&field| shapes[field] == Shape::Number).collect();
        // With no figure it is a heading or a category, and adds to no sum.
        if numbers.is_empty() && !(edge && strength == Strength::Plain) {
            return None;
        }
        summed.extend(numbers);
        Some(Labelled { row, label, strength })
    }

    pub fn is_average(&self) -> bool {
        self.label.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("average"))
    }
}

/// The bytes of a text near which a label may stand: a search that is far cheaper than looking at each cell.
pub fn hints(text: &str) -> impl Iterator<Item = usize> {
    static HINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("ota[lau]|OTA[LAU]|Sum|SUM|esamt|ESAMT|summe|合計|合计|总计|小計|того|ТОГО|сего")
            .expect("the pattern is fixed")
    });
    HINT.find_iter(text.as_bytes()).map(|found| found.start())
}

pub fn is_label(cell: &str) -> bool {
    strength(cell).is_some_and(|strength| strength > Strength::Hint)
}

fn strength(cell: &str) -> Option<Strength> {
    if cell.len() > 80 {
        return None;
    }
    let cell = cell.to_lowercase();
    let words: Vec<&str> =
        cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let named: Vec<&str> = words.iter().copied().filter(|word| !QUALIFIER.contains(word)).collect();
    let before_brackets = cell.split('(').next().and_then(|front| front.split_whitespace().next_back());
    match named.as_slice() {
        [_, ..] if named.iter().all(|word| TOTAL.contains(word)) => Some(Strength::Plain),
        [.., last] if TOTAL.contains(last) => Some(Strength::Closes),
        [first, ..] if TOTAL.contains(first) => Some(Strength::Opens),
        _ if before_brackets.is_some_and(|word| TOTAL.contains(&word)) => Some(Strength::Closes),
        _ => words.first().filter(|word| OVERALL.contains(word)).map(|_| Strength::Hint),
    }
}
