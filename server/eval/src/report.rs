//! The figures of an evaluation, computed from its lines alone.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
pub struct Report {
    pub accuracy: Share,
    pub fuzzy: Share,
    pub answerable: Share,
    pub refused_when_unanswerable: Share,
    pub first_program_alone: Share,
    pub code_alone: Share,
    /// This and the next five count only the questions on which both routes ran.
    pub end_to_end_alone: Share,
    pub both: Share,
    pub either: Share,
    pub neither: Share,
    pub chose_code_wrongly: Share,
    pub chose_reading_wrongly: Share,
    /// Both routes give one answer and it isn't the gold one, which may mean that the gold is wrong.
    pub agree_against_gold: Vec<String>,
    pub marked_high: Share,
    pub right_when_high: Share,
    pub right_when_low: Share,
    pub seconds: Spread,
    pub tokens: Spread,
}

#[derive(Serialize)]
pub struct Share {
    pub count: usize,
    pub of: usize,
    /// The 95% Wilson interval, in percent.
    pub interval: Option<(f64, f64)>,
}

#[derive(Serialize)]
pub struct Spread {
    pub mean: f64,
    pub median: f64,
    pub p95: f64,
}

type Test<'a> = &'a dyn Fn(&Value) -> bool;

impl Report {
    pub(crate) fn of(lines: &[Value]) -> Report {
        let share = |among: Test, counted: Test| {
            let among = lines.iter().filter(|line| among(line));
            Share::new(among.clone().filter(|line| counted(line)).count(), among.count())
        };
        let all = &|_: &Value| true;
        let right = &|line: &Value| line["correct"] == true;
        let high = &|line: &Value| line["confidence"] == "high";
        let code = &|line: &Value| line["routes"]["code"]["correct"] == true;
        let reading = &|line: &Value| line["routes"]["reading"]["correct"] == true;
        let first = |line: &Value| line["routes"]["first_program"].clone();
        let coded = &|line: &Value| !line["routes"]["code"].is_null();
        let paired = &|line: &Value| coded(line) && !line["routes"]["reading"].is_null();
        let suspects =
            lines.iter().filter(|line| line["routes"]["agree"] == true && !code(line) && !reading(line));
        Report {
            accuracy: share(all, right),
            fuzzy: share(all, &|line| line["fuzzy"] == true),
            answerable: share(&|line| !line["gold"].is_null(), right),
            refused_when_unanswerable: share(&|line| line["gold"].is_null(), right),
            first_program_alone: share(&|line| !first(line).is_null(), &|line| {
                first(line)["correct"] == true
            }),
            code_alone: share(coded, code),
            end_to_end_alone: share(paired, reading),
            both: share(paired, &|line| code(line) && reading(line)),
            either: share(paired, &|line| code(line) || reading(line)),
            neither: share(paired, &|line| !code(line) && !reading(line)),
            chose_code_wrongly: share(paired, &|line| {
                !right(line) && line["source"] == "code" && reading(line)
            }),
            chose_reading_wrongly: share(paired, &|line| {
                !right(line) && line["source"] == "model" && code(line)
            }),
            agree_against_gold: suspects.filter_map(|line| line["id"].as_str().map(str::to_owned)).collect(),
            marked_high: share(all, high),
            right_when_high: share(high, right),
            right_when_low: share(&|line| !high(line) && !line["answer"].is_null(), right),
            seconds: Spread::new(lines, "seconds"),
            tokens: Spread::new(lines, "tokens"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shares = [
            ("Accuracy", &self.accuracy),
            ("Fuzzy match", &self.fuzzy),
            ("Answerable", &self.answerable),
            ("Unanswerable, refused", &self.refused_when_unanswerable),
            ("First program alone", &self.first_program_alone),
            ("Code alone", &self.code_alone),
            ("End to end alone", &self.end_to_end_alone),
            ("Both right", &self.both),
            ("Either right", &self.either),
            ("Neither right", &self.neither),
            ("Chose code, reading was right", &self.chose_code_wrongly),
            ("Chose reading, code was right", &self.chose_reading_wrongly),
            ("Marked high confidence", &self.marked_high),
            ("Right at high confidence", &self.right_when_high),
            ("Right at low confidence", &self.right_when_low),
        ];
        for (name, Share { count, of, interval }) in shares {
            if let Some((low, high)) = interval {
                let (percent, counts) = (100.0 * *count as f64 / *of as f64, format!("{count}/{of}"));
                writeln!(f, "{name:<30} {percent:>5.1}% {counts:>10}   95%: {low:.1} to {high:.1}")?;
            }
        }
        if !self.agree_against_gold.is_empty() {
            writeln!(f, "{:<30} {}", "Both agree against the gold", self.agree_against_gold.join(" "))?;
        }
        writeln!(f, "{:<30} {}", "Seconds a question", self.seconds)?;
        write!(f, "{:<30} {}", "Tokens a question", self.tokens)
    }
}

impl Share {
    fn new(count: usize, of: usize) -> Share {
        let (z, n) = (1.96_f64, of as f64);
        let centre = (count as f64 + z * z / 2.0) / (n + z * z);
        let reach = z * (count as f64 * (of - count) as f64 / n + z * z / 4.0).sqrt() / (n + z * z);
        let percent = |share: f64| (100.0 * share).clamp(0.0, 100.0);
        Share { count, of, interval: (of > 0).then(|| (percent(centre - reach), percent(centre + reach))) }
    }
}

impl Spread {
    fn new(lines: &[Value], field: &str) -> Spread {
        let mut values = lines.iter().filter_map(|line| line[field].as_f64()).collect::<Vec<_>>();
        values.sort_by(f64::total_cmp);
        let rank = |percent: usize| (values.len() * percent).div_ceil(100).saturating_sub(1);
        let at = |percent: usize| values.get(rank(percent)).copied().unwrap_or_default();
        Spread { mean: values.iter().sum::<f64>() / values.len().max(1) as f64, median: at(50), p95: at(95) }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "median {:.1}, mean {:.1}, 95th percentile {:.1}", self.median, self.mean, self.p95)
    }
}
