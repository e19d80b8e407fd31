//! Progress: a spinner or a bar on a terminal, and elsewhere a few plain lines about the slow parts.

use std::cell::RefCell;
use std::time::Duration;

use askdf_answer::{Download, Event};
use askdf_model::Progress;
use askdf_runner::visible;
use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};

use super::say;

const SPINNER: &str = "{spinner:.cyan} {prefix} {wide_msg:.dim}";
const BYTES: &str = "{prefix} {wide_bar:.cyan/dim} {decimal_bytes}/{decimal_total_bytes}, {eta} left";
const COUNT: &str = "{prefix} {wide_bar:.cyan/dim} {pos}/{len}, {eta} left";

/// Clears itself when dropped.
pub struct Spinner {
    bar: ProgressBar,
    milestones: RefCell<Milestones>,
}

impl Spinner {
    pub fn new() -> Spinner {
        Spinner {
            bar: ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear),
            milestones: RefCell::default(),
        }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Model(progress) if self.bar.is_hidden() => {
                self.milestones.borrow_mut().passed(&progress).into_iter().for_each(say);
            }
            _ if self.bar.is_hidden() => {}
            Event::Model(progress) => match describe(&progress) {
                (stage, Some((done, total))) => {
                    self.bar.set_length(total);
                    self.bar.set_position(done);
                    if self.enter(stage, BYTES) {
                        self.bar.reset_eta();
                    }
                }
                (stage, None) => drop(self.enter(stage, SPINNER)),
            },
            Event::Stage(stage) => drop(self.enter(stage.to_string(), SPINNER)),
            Event::Text(text) => {
                self.bar.set_message(visible(text.trim_end().lines().last().unwrap_or("").trim()))
            }
        }
    }

    pub fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        self.bar.suspend(work)
    }

    /// Whether this is a new stage.
    fn enter(&self, stage: String, template: &str) -> bool {
        let is_new = self.bar.prefix() != stage;
        if is_new {
            self.bar.set_style(styled(template));
            self.bar.set_prefix(stage);
            self.bar.set_message("");
            self.bar.enable_steady_tick(Duration::from_millis(100));
        }
        is_new
    }
}

/// Picks the few events that deserve a line in a log.
#[derive(Default)]
pub struct Milestones(Option<(String, u64)>);

impl Milestones {
    pub fn passed(&mut self, progress: &Progress) -> Option<String> {
        // Small files are over before anyone could read about them.
        let (stage, (done, total)) = match describe(progress) {
            (stage, Some(bytes)) if bytes.1 > 1 << 20 => (stage, bytes),
            _ => return None,
        };
        let percent = done * 10 / total * 10;
        let line = format!("{stage}: {percent}% of {}", DecimalBytes(total));
        let reached = Some((stage, percent));
        (std::mem::replace(&mut self.0, reached.clone()) != reached).then_some(line)
    }
}

/// A bar for a run over many questions. In a log it is a line at each tenth.
pub fn questions() -> impl Fn(usize, usize) + Sync {
    let bar = ProgressBar::no_length().with_style(styled(COUNT)).with_prefix("Questions");
    let bar = bar.with_finish(ProgressFinish::AndClear);
    move |done, total| {
        let tenth = |done: u64| done * 10 / total.max(1) as u64;
        if bar.is_hidden() && tenth(done as u64) > tenth(bar.position()) {
            say(format!("{done} of {total} questions"));
        }
        bar.set_position(done as u64);
        if bar.length().is_none() {
            bar.set_length(total as u64);
            // A resumed run starts part of the way in.
            bar.reset_eta();
        }
    }
}

pub fn announcement(download: &Download) -> String {
    let size = download.bytes.map_or("size unknown".into(), |bytes| DecimalBytes(bytes).to_string());
    format!("Downloading {} ({size}). This is needed only once.", download.name)
}

fn describe(progress: &Progress) -> (String, Option<(u64, u64)>) {
    match *progress {
        Progress::Download { ref name, done, total } => {
            // The model has been named already, and its name would leave no room for the bar.
            let file = name.rsplit('/').next().unwrap_or(name);
            (format!("Downloading {}", visible(file)), Some((done, total)))
        }
        Progress::Convert { done, total } => ("Converting the model".into(), Some((done, total))),
        Progress::Load => ("Loading the model".into(), None),
    }
}

fn styled(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid")
}
