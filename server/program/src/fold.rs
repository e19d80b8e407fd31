//! Comparing names and cells as a person would: by what they say, not how they are typed.

const DASHES: &str = "-‐‑‒–—―−";
const PUNCTUATION: &str = "!\"&'(),./:;?[\\]_`{|}¡«·»¿‘’‚“”„…、。，（）\u{200b}\u{feff}\u{ad}";

/// Lower case, without spacing and punctuation. Marks that carry meaning stay, so `C++` and `C#`, `A+` and
/// `A-`, `1.5` and `15`, `<5` and `>5` remain different.
pub fn fold(text: &str) -> String {
    let lower = text.trim().to_lowercase();
    let mut folded = String::with_capacity(lower.len());
    let mut characters = lower.chars().map(|c| if DASHES.contains(c) { '-' } else { c }).peekable();
    let mut before: Option<char> = None;
    while let Some(c) = characters.next() {
        let after = characters.peek().copied();
        let in_word = |neighbour: Option<char>| neighbour.is_some_and(char::is_alphanumeric);
        let after_digit = folded.ends_with(char::is_numeric);
        let before_digit = after.is_some_and(char::is_numeric);
        let stays = match c {
            c if c.is_whitespace() => after_digit && before_digit,
            // A range, a sign, or a grade.
            '-' if before_digit => after_digit || !in_word(before),
            '-' => {
                let next = characters.clone().find(|c| !c.is_whitespace());
                (after_digit && next.is_some_and(char::is_numeric)) || (in_word(before) && !in_word(next))
            }
            '.' if !in_word(before) => before_digit,
            c if PUNCTUATION.contains(c) => after_digit && before_digit,
            _ => true,
        };
        if stays {
            folded.push(if c.is_whitespace() { ' ' } else { c });
        }
        before = Some(c);
    }
    // A lone `-` and a lone `?` are different cells.
    if folded.is_empty() { lower } else { folded }
}
