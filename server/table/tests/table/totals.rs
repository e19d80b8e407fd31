use askdf_table::NoteKind;
use serde_json::json;

use crate::{assert_grids, fixed, grid, notes, read, try_read};

#[test]
fn label_and_arithmetic_together_set_a_row_aside() {
    assert_grids(&[
        ("a,n\nx,4\ny,6\nTotal,10\n", "a|n / x|4 / y|6"),
        ("a,n\nx,1\ny,2\nTOTAL:,3\n", "a|n / x|1 / y|2"),
        ("a,n\nx,4\ny,6\nAll regions,10\nAverage,5\n\nSource: us\n", "a|n / x|4 / y|6"),
        ("a,n\nTotal,10\nx,4\ny,6\n", "a|n / x|4 / y|6"),
        ("a,n,rate\nTotal Nacional,10,2\nx,4,1\ny,6,3\n", "a|n|rate / x|4|1 / y|6|3"),
        ("a;n\nx;4\ny;6\nEnsemble;10\n", "a|n / x|4 / y|6"),
        ("a;n\nx;4\ny;6\nRazem;10\n", "a|n / x|4 / y|6"),
        ("n,a\n4,x\n6,y\n10,Grand total\n", "n|a / 4|x / 6|y"),
        ("year,n,rate\n2020,4,1.5\n2021,6,2.5\nTotal,10,2.1\n", "year|n|rate / 2020|4|1.5 / 2021|6|2.5"),
        ("a,p\nx,33.3%\ny,33.3%\nz,33.3%\nTotal,100%\n", "a|p / x|33.3 / y|33.3 / z|33.3"),
        ("a;n\nx;1.200\ny;7,5\nSumme;1.207,5\n", "a|n / x|1200 / y|7.5"),
        ("a,n\nx,4\ny,6\nW total,10\nz,5\nE total,5\nGrand total,15\n", "a|n / x|4 / y|6 / z|5"),
    ]);
}

#[test]
fn one_of_the_two_is_not_enough() {
    assert_grids(&[
        ("a,n\nx,4\ny,6\nz,10\n", "a|n / x|4 / y|6 / z|10"),
        ("a,n\nx,4\ny,6\nTotal,11\n", "a|n / x|4 / y|6 / Total|11"),
        ("a,n\nx,0\ny,0\nTotal,0\n", "a|n / x|0 / y|0 / Total|0"),
        (
            "r,film,m\n1,A,90\n2,B,120\n3,Total Recall,113\n",
            "r|film|m / 1|A|90 / 2|B|120 / 3|Total Recall|113",
        ),
    ]);
}

#[test]
fn a_kept_total_is_named_with_its_row() {
    let text = "a,n\nx,4\ny,6\nSubtotal,10\nz,1\nTotal,99\n";
    let table = read(text);
    let note = notes(&table, NoteKind::KeptTotal)[0];
    assert_eq!((note.row, note.line), (Some(3), Some(5)));
    assert_eq!(grid(&fixed(text, &table, note, 0)), "a|n / x|4 / y|6 / z|1");
}

#[test]
fn a_total_can_be_brought_back() {
    let text = "a,n\nx,4\ny,6\nTotal,10\n";
    let table = read(text);
    let kept = fixed(text, &table, notes(&table, NoteKind::SetAside)[0], 0);
    assert_eq!((kept.rows(), notes(&kept, NoteKind::KeptTotal).len()), (3, 1));
    assert_eq!(try_read(text, json!({"skip": []})).unwrap().rows(), 3);
}

#[test]
fn a_category_named_total_stays_whole() {
    let table = read("sex,n\nF,4\nM,6\nTotal,10\nF,5\nM,5\nTotal,12\n");
    assert_eq!((table.rows(), notes(&table, NoteKind::KeptTotal).len()), (6, 2));
}
