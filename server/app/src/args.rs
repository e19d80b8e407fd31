//! The command line's grammar and help.

use std::path::PathBuf;

use askdf_answer::{Settings, SettingsError, Takes};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches, Args, FromArgMatches, Parser, Subcommand, ValueHint};
use clap_complete::Shell;
use serde_json::{Map, Value};

/// Ask questions about tables, and get commented pandas programs with their answers.
#[derive(Parser)]
#[command(
    name = "askdf",
    version,
    after_help = "Examples:
  askdf ask orders.csv \"Which region sold most in 2023?\"
  askdf profile orders.csv
  askdf refresh orders.csv.ask.py

Exit status: 0 answered, 1 no answer, 2 bad input or usage."
)]
pub enum Command {
    Ask(Ask),
    Run(Run),
    Profile(Profile),
    Refresh(Refresh),
    Export(Export),
    Eval(Eval),
    Dataset(Dataset),
    Models(Models),
    /// Say what works on this machine, and what to do about the rest
    #[command(after_help = "Examples:\n  askdf doctor\n  askdf doctor --model large")]
    Doctor(Report),
    /// List the settings and their values
    #[command(after_help = "Examples:\n  askdf settings\n  ASKDF_EFFORT=fast askdf settings --json")]
    Settings(Report),
    /// Serve an editor on standard input and output
    #[command(after_help = "Example:\n  askdf lsp --effort fast")]
    Lsp {
        /// Some clients always pass this.
        #[arg(long, hide = true)]
        stdio: bool,
        #[command(flatten)]
        settings: SettingFlags,
    },
    /// Print a shell's completion script
    #[command(after_help = "Examples:
  askdf completions bash > ~/.local/share/bash-completion/completions/askdf
  askdf completions fish > ~/.config/fish/completions/askdf.fish")]
    Completions {
        shell: Shell,
    },
}

/// Answer questions about a table
#[derive(Args)]
#[command(after_help = "Examples:
  askdf ask orders.csv \"Which region sold most?\" \"And only for 2023?\"
  askdf ask orders.csv \"Sales by region\" --csv regions.csv
  askdf ask book.xlsx --read sheet=2024
  gunzip -c log.csv.gz | askdf ask - \"How many errors?\" --json")]
pub struct Ask {
    #[command(flatten)]
    pub table: TableArgs,
    /// Several form one conversation; with none, askdf prompts for them
    #[arg(value_name = "QUESTION")]
    pub questions: Vec<String>,
    /// Print what the model would be shown, and stop
    #[arg(long, conflicts_with_all = ["json", "csv"])]
    pub show_prompt: bool,
    #[command(flatten)]
    pub output: AnswerOutput,
    #[command(flatten)]
    pub settings: SettingFlags,
}

/// Check and run one `solution` function, with no model
#[derive(Args)]
#[command(after_help = "Examples:
  askdf run orders.csv top_region.py
  askdf run orders.csv by_month.py --csv months.csv")]
pub struct Run {
    #[command(flatten)]
    pub table: TableArgs,
    /// A file that defines solution(df), or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub program: PathBuf,
    #[command(flatten)]
    pub output: AnswerOutput,
    #[command(flatten)]
    pub settings: SettingFlags,
}

/// Show how a table is read: rows, columns, types, guesses and set-aside lines
#[derive(Args)]
#[command(after_help = "Examples:
  askdf profile orders.csv
  askdf profile orders.csv --read 'separator=;' --read decimal=, --json")]
pub struct Profile {
    #[command(flatten)]
    pub table: TableArgs,
    /// Print a JSON object
    #[arg(long)]
    pub json: bool,
}

/// Run every cell of a notebook again, and rewrite its answers
#[derive(Args)]
#[command(after_help = "Examples:
  askdf refresh orders.csv.ask.py
  askdf refresh orders.csv.ask.py --check")]
pub struct Refresh {
    #[command(flatten)]
    pub notebook: NotebookArgs,
    /// Change nothing, and exit with 1 if an answer differs
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub settings: SettingFlags,
}

/// Write a notebook as a script or an .ipynb that needs only pandas
#[derive(Args)]
#[command(after_help = "Examples:
  askdf export orders.csv.ask.py --out report.py
  askdf export orders.csv.ask.py --out report.ipynb")]
pub struct Export {
    #[command(flatten)]
    pub notebook: NotebookArgs,
    /// A .py or .ipynb file; without it, the script is printed
    #[arg(short, long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    pub force: bool,
    #[command(flatten)]
    pub settings: SettingFlags,
}

/// Score questions with known answers
#[derive(Args)]
#[command(after_help = "Examples:
  askdf eval questions.jsonl --out results.jsonl
  askdf eval WikiTableQuestions/data/training.tsv --out results.jsonl --sample 200 --both")]
pub struct Eval {
    #[command(flatten)]
    pub batch: Batch,
    /// Also have the model read the table for every question, to compare the two routes
    #[arg(long)]
    pub both: bool,
}

/// Build training data from questions with known answers
#[derive(Args)]
#[command(after_help = "Example:
  askdf dataset questions.jsonl --out train.jsonl --endpoint http://localhost:8000/v1 --model teacher")]
pub struct Dataset {
    #[command(flatten)]
    pub batch: Batch,
}

/// List, fetch, remove and export models
#[derive(Args)]
#[command(after_help = "Examples:
  askdf models
  askdf models fetch small
  askdf models export askdf.gguf")]
pub struct Models {
    #[command(subcommand)]
    pub action: Option<ModelAction>,
    /// Print the list as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum ModelAction {
    /// List the presets and the stored models (the default)
    List,
    /// Download a model and prepare it, so that it works offline
    Fetch {
        /// A preset or a hub id [default: the `model` setting]
        name: Option<String>,
    },
    /// Delete a stored model
    Remove { name: String },
    /// Write a GGUF file that Ollama or llama.cpp can serve
    Export {
        /// A new file
        out: PathBuf,
        /// A preset, a hub id or a folder [default: the `model` setting]
        #[arg(long)]
        model: Option<String>,
    },
}

#[derive(Args)]
pub struct TableArgs {
    /// A table's file, or - for standard input
    #[arg(value_name = "TABLE", value_hint = ValueHint::FilePath)]
    pub path: PathBuf,
    /// Override one of the reader's guesses, as in separator=';' or dates.Date=%d/%m/%Y
    #[arg(long, value_name = "KEY=VALUE")]
    pub read: Vec<String>,
}

#[derive(Args)]
pub struct NotebookArgs {
    /// A *.ask.py file
    #[arg(value_name = "NOTEBOOK", value_hint = ValueHint::FilePath)]
    pub path: PathBuf,
    /// The folder that the table must be in [default: the notebook's git repository, or its folder]
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub workspace: Option<PathBuf>,
}

#[derive(Args)]
pub struct AnswerOutput {
    /// Print one JSON object for each answer
    #[arg(long)]
    pub json: bool,
    /// Also save the last answer as CSV
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Replace the CSV file if it exists
    #[arg(long, requires = "csv")]
    pub force: bool,
}

#[derive(Args)]
pub struct Batch {
    /// A questions.jsonl, or a WikiTableQuestions .tsv
    #[arg(value_hint = ValueHint::FilePath)]
    pub questions: PathBuf,
    /// The JSON Lines file to write; an interrupted run continues in it
    #[arg(short, long, value_name = "FILE")]
    pub out: PathBuf,
    /// Use only this many questions, drawn at random
    #[arg(long, value_name = "N")]
    pub sample: Option<usize>,
    /// The seed of that draw
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// How many questions an endpoint is asked at once
    #[arg(long, default_value_t = 8, value_name = "N")]
    pub jobs: usize,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub struct Report {
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub settings: SettingFlags,
}

// One flag for each declared setting. (A doc comment here would become a command's help.)
pub struct SettingFlags(Map<String, Value>);

impl SettingFlags {
    pub fn resolve(&self) -> Result<Settings, SettingsError> {
        Settings::load()?.with(&Value::Object(self.0.clone()))
    }
}

impl Args for SettingFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Settings::declared().into_iter().map(|setting| {
            let help = setting.help.trim_end_matches('.');
            let flag = Arg::new(setting.name).long(setting.name.replace('_', "-")).help(help);
            let flag = flag.help_heading("Settings").value_name(setting.name.to_uppercase());
            match setting.takes {
                Takes::Text | Takes::Number => flag,
                Takes::Choice(choices) => flag.value_parser(PossibleValuesParser::new(choices)),
                Takes::Switch => {
                    flag.num_args(0..=1).require_equals(true).default_missing_value("true").value_name("BOOL")
                }
            }
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name: &str| Some((name.to_owned(), matches.get_one::<String>(name)?.as_str().into()));
        Ok(SettingFlags(Settings::declared().iter().filter_map(|setting| given(setting.name)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
