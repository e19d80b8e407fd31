//! A notebook on disk and its table. It may come from a stranger, so it decides nothing by itself.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use askdf_answer::{Answer, Session};
use askdf_program::notebook::{Notebook, is_notebook};
use askdf_table::{Source, Table, is_table};

use crate::args::NotebookArgs;
use crate::files::{folder_of, is_same_file, read_text};
use crate::tables::read_options;
use crate::terminal::watch;

pub struct Opened {
    pub notebook: Notebook,
    pub table: Table,
    pub table_path: PathBuf,
}

pub fn open(args: &NotebookArgs) -> Result<Opened> {
    let (path, name) = (&args.path, args.path.display());
    ensure!(is_notebook(path), "{name} is not a notebook; name a file that ends in .ask.py.");
    let own_table = Path::new(path.file_stem().unwrap_or_default()).with_extension("");
    let link = || format!("{name} is a link to its table, which askdf never writes to; remove the link.");
    ensure!(!is_same_file(path, &path.with_file_name(own_table)), link());

    let notebook = Notebook::parse(&read_text(path)?);
    let call = notebook.read.clone()?;
    let text = notebook.text();
    let is_import = |code: &str| code.starts_with("import ") || code.starts_with("from ");
    if let Some(code) = notebook.foreign.iter().find(|code| !is_import(&text[(*code).clone()])) {
        let line = text[..code.start].matches('\n').count() + 1;
        bail!(
            "Line {line} of {name} is code that askdf never runs, so the answers could be wrong without it; remove it or move it into a cell's function."
        );
    }

    let table_path = folder_of(path).join(&call.path);
    let workspace = match &args.workspace {
        Some(folder) => {
            folder.canonicalize().context("The --workspace folder does not exist; check its path.")?
        }
        None => workspace_of(path)?,
    };
    // A path that does not resolve is left for the reader to report.
    if let Ok(real) = table_path.canonicalize() {
        let (shown, within) = (real.display(), workspace.display());
        let remedy = "if you trust the notebook, pass a --workspace that holds that file";
        ensure!(
            real.starts_with(&workspace),
            "{name} reads {shown}, which is outside the workspace {within}; {remedy}."
        );
        // A workspace may hold secrets, such as .env, that an answer would copy into the notebook.
        let is_data = is_table(&real) || args.workspace.is_some();
        ensure!(is_data, "{name} reads {shown}, which is not named like a table; {remedy}.");
        ensure!(!is_same_file(path, &real), link());
    }
    let table = Table::read(Source::Path(table_path.clone()), &read_options(call.options.into())?)?;
    Ok(Opened { notebook, table, table_path })
}

impl Opened {
    /// One entry a cell; `None` for a cell without a program.
    pub fn run_cells(&self, session: &Session) -> Result<Vec<Option<Answer>>> {
        let programs = self.notebook.cells.iter().map(|cell| self.notebook.program(cell));
        Ok(watch(|job| {
            let run =
                |program: Option<&str>| program.map(|text| session.run(&self.table, text, job)).transpose();
            programs.map(run).collect::<Result<_, _>>()
        })?)
    }
}

/// The git repository around the notebook, or else its folder. A home folder's repository is too wide.
fn workspace_of(notebook: &Path) -> Result<PathBuf> {
    let folder = folder_of(notebook).canonicalize()?;
    let home = dirs::home_dir().and_then(|home| home.canonicalize().ok());
    let mut below_home = folder.ancestors().take_while(|above| Some(*above) != home.as_deref());
    Ok(below_home.find(|above| above.join(".git").exists()).unwrap_or(&folder).to_owned())
}
