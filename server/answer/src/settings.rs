//! Every setting, declared once. The flags, the environment variables, the user's file, the editors'
//! settings and the documentation all come from the list below.

use std::path::PathBuf;
use std::{env, fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

macro_rules! settings {
    ($(#[doc = $help:literal] $name:ident: $type:ty = $default:expr,)*) => {
        /// Later sources win: the defaults, the user's file, the environment, then flags or the editor.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        pub struct Settings {
            $(#[doc = $help] pub $name: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Settings { $($name: $default,)* }
            }
        }

        impl Settings {
            /// What front ends need to offer each setting.
            pub fn declared() -> Vec<Setting> {
                let defaults = Settings::default();
                vec![$(Setting {
                    name: stringify!($name),
                    variable: variable(stringify!($name)),
                    help: $help.trim(),
                    takes: <$type>::TAKES,
                    default: serde_json::json!(defaults.$name),
                },)*]
            }

            fn set(&mut self, name: &str, value: &Value, place: &str) -> Result<(), SettingsError> {
                match name {
                    $(stringify!($name) => self.$name = convert(name, value, place)?,)*
                    _ => {
                        let known = [$(stringify!($name)),*].join(", ");
                        return Err(SettingsError::Unknown { name: name.into(), place: place.into(), known });
                    }
                }
                Ok(())
            }
        }
    };
}

settings! {
    /// A preset, a hub id, a folder or a GGUF file; with an endpoint, the name of the model to request.
    model: Option<String> = None,
    /// The URL of an OpenAI-compatible server to use instead of the embedded engine.
    endpoint: Option<String> = None,
    /// How much work to spend on a question.
    effort: Effort = Effort::Normal,
    /// What picks between a program's answer and one that the model read.
    selector: Selector = Selector::Evidence,
    /// Seconds that a program may run.
    timeout: u64 = 30,
    /// Show each generated program and wait for approval before running it.
    review: bool = false,
    /// Seconds without a question after which the language server releases the model.
    idle: u64 = 600,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Fast,
    #[default]
    Normal,
    Thorough,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Selector {
    #[default]
    Evidence,
    Model,
}

/// The declaration of one setting.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    pub name: &'static str,
    pub variable: String,
    pub help: &'static str,
    pub takes: Takes,
    pub default: Value,
}

/// The values that a setting accepts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Takes {
    Text,
    /// A whole number above zero.
    Number,
    Switch,
    Choice(&'static [&'static str]),
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("There is no setting {name:?} ({place}); use one of {known}.")]
    Unknown { name: String, place: String, known: String },
    #[error("The setting {name} cannot be {value} ({place}); give {wanted}.")]
    Invalid { name: String, value: String, place: String, wanted: String },
    #[error("Cannot read the settings in {} ({cause}); correct or remove that file.", path.display())]
    File { path: PathBuf, cause: String },
    #[error("Settings cannot be {0}; give an object of names and values.")]
    NotAnObject(String),
}

impl Settings {
    /// The defaults, overridden by the user's file and then by the environment.
    pub fn load() -> Result<Settings, SettingsError> {
        let mut settings = Settings::default();
        if let Some(path) = Settings::file() {
            let unreadable = |cause: String| SettingsError::File { path: path.clone(), cause };
            let text = match fs::read_to_string(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
                text => text.map_err(|error| unreadable(error.to_string()))?,
            };
            let values = toml::from_str(&text).map_err(|error| {
                let line = error.span().map_or(0, |span| text[..span.start].matches('\n').count()) + 1;
                unreadable(format!("line {line}: {}", error.message()))
            })?;
            settings.apply(&values, &format!("in {}", path.display()))?;
        }
        for Setting { name, variable, .. } in Settings::declared() {
            if let Some(text) = env::var_os(&variable).filter(|text| !text.is_empty()) {
                settings.set(name, &text.to_string_lossy().into(), &format!("in {variable}"))?;
            }
        }
        Ok(settings)
    }

    /// These settings, overridden by a JSON object. A null or an empty text leaves a setting as it is.
    pub fn with(&self, over: &Value) -> Result<Settings, SettingsError> {
        let mut settings = self.clone();
        settings.apply(over, "as given")?;
        Ok(settings)
    }

    /// The user's file. No file in a workspace is ever read, since it could name an endpoint.
    pub fn file() -> Option<PathBuf> {
        let chosen = env::var_os(variable("config")).filter(|path| !path.is_empty());
        chosen.map(PathBuf::from).or_else(|| Some(dirs::config_dir()?.join("askdf").join("config.toml")))
    }

    fn apply(&mut self, values: &Value, place: &str) -> Result<(), SettingsError> {
        match values {
            Value::Object(values) => values
                .iter()
                .filter(|(_, value)| !value.is_null() && value.as_str() != Some(""))
                .try_for_each(|(name, value)| self.set(name, value, place)),
            Value::Null => Ok(()),
            // Lua cannot tell an empty object from an empty list.
            Value::Array(items) if items.is_empty() => Ok(()),
            other => Err(SettingsError::NotAnObject(other.to_string())),
        }
    }
}

fn variable(name: &str) -> String {
    format!("ASKDF_{}", name.to_uppercase())
}

/// Flags and environment variables are always text, so text is accepted for every kind of setting.
fn convert<T: SettingType>(name: &str, given: &Value, place: &str) -> Result<T, SettingsError> {
    let value = match (T::TAKES, given.as_str()) {
        (Takes::Switch, Some("true" | "1")) => Value::Bool(true),
        (Takes::Switch, Some("false" | "0")) => Value::Bool(false),
        (Takes::Number, Some(text)) => text.parse::<u64>().map_or(Value::Null, Value::from),
        _ => given.clone(),
    };
    T::deserialize(&value).ok().filter(|_| value != 0).ok_or_else(|| SettingsError::Invalid {
        name: name.into(),
        value: given.to_string(),
        place: place.into(),
        wanted: match T::TAKES {
            Takes::Text => "text".into(),
            Takes::Number => "a whole number above zero".into(),
            Takes::Switch => "true or false".into(),
            Takes::Choice(choices) => format!("one of {}", choices.join(", ")),
        },
    })
}

trait SettingType: DeserializeOwned {
    const TAKES: Takes;
}

impl SettingType for Option<String> {
    const TAKES: Takes = Takes::Text;
}

impl SettingType for u64 {
    const TAKES: Takes = Takes::Number;
}

impl SettingType for bool {
    const TAKES: Takes = Takes::Switch;
}

impl SettingType for Effort {
    const TAKES: Takes = Takes::Choice(&["fast", "normal", "thorough"]);
}

impl SettingType for Selector {
    const TAKES: Takes = Takes::Choice(&["evidence", "model"]);
}
