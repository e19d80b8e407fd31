//! Position conversion against a plain model of what an editor does: a list of UTF-16 units.

use askdf_lsp::Text;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tower_lsp_server::ls_types::{Position, Range};

fn text() -> impl Strategy<Value = String> {
    let pieces = vec!["a", "b", " ", "é", "東", "😀", "\n", "\r\n", "\r", "\u{2028}", "\u{feff}", "e\u{301}"];
    prop::collection::vec(prop::sample::select(pieces), 0..24).prop_map(|pieces| pieces.concat())
}

fn position() -> impl Strategy<Value = Position> {
    let number = |most: u32| prop_oneof![9 => 0..most, 1 => Just(u32::MAX)];
    (number(8), number(10)).prop_map(|(line, character)| Position::new(line, character))
}

/// Every place where a cursor can stand, with its byte offset.
fn places(text: &str) -> Vec<(Position, usize)> {
    let mut places = Vec::new();
    let mut at = Position::new(0, 0);
    for (offset, character) in text.char_indices() {
        if character == '\n' && text[..offset].ends_with('\r') {
            continue;
        }
        places.push((at, offset));
        at = match character {
            '\r' | '\n' => Position::new(at.line + 1, 0),
            _ => Position::new(at.line, at.character + character.len_utf16() as u32),
        };
    }
    places.push((at, text.len()));
    places
}

fn offset(text: &str, position: Position) -> usize {
    places(text).into_iter().rfind(|(place, _)| *place <= position).expect("the start is a place").1
}

fn replaced(text: &str, range: Range, new: &str) -> String {
    let start = offset(text, range.start);
    [&text[..start], new, &text[offset(text, range.end).max(start)..]].concat()
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_place_converts_both_ways(source in text()) {
        let text = Text::new(source.clone());
        for (position, offset) in places(&source) {
            prop_assert_eq!(text.position(offset), position);
            prop_assert_eq!(text.offset(position), offset);
        }
    }

    #[test]
    fn anything_else_goes_to_the_place_before_it(source in text(), position in position(), byte in 0..80usize) {
        let text = Text::new(source.clone());
        prop_assert_eq!(text.offset(position), offset(&source, position));
        let before = places(&source).into_iter().rfind(|&(_, offset)| offset <= byte).unwrap();
        prop_assert_eq!(text.position(byte), before.0);
    }

    #[test]
    fn changes_keep_the_text_and_its_lines_right(
        mut source in text(),
        changes in prop::collection::vec((position(), position(), text()), 1..6),
    ) {
        let mut text = Text::new(source.clone());
        for (start, end, new) in changes {
            text.replace(Range::new(start, end), &new);
            source = replaced(&source, Range::new(start, end), &new);
            prop_assert_eq!(&text, &Text::new(source.clone()));
        }
    }

    #[test]
    fn an_edit_gives_exactly_the_new_text(before in text(), old in text(), new in text(), after in text()) {
        let (old, new) = (format!("{before}{old}{after}"), format!("{before}{new}{after}"));
        let edit = Text::new(old.clone()).edit_to(&new);
        prop_assert_eq!(replaced(&old, edit.range, &edit.new_text), new);
    }
}

#[test]
fn an_edit_spares_distant_lines_and_stays_off_the_line_after_the_last() {
    let text = Text::new("one\r\ntwo\r\nthree\r\nfour\r\n".into());
    let changed = text.edit_to("one\r\ntwo\r\n3\r\nfour\r\n");
    assert_eq!(changed.range, Range::new(Position::new(1, 3), Position::new(2, 5)));
    let appended = text.edit_to("one\r\ntwo\r\nthree\r\nfour\r\nfive\r\n");
    assert_eq!((appended.range.end, appended.new_text.as_str()), (Position::new(3, 4), "\r\nfive"));
}
