use askdf_model::{Role, Style, resolve};

use crate::scratch;

const ROLES: [Role; 3] = [Role::Coder, Role::Reader, Role::Selector];

#[test]
fn presets_fill_every_role_and_state_their_size() {
    scratch();
    let styles = |preset| ROLES.map(|role| resolve(preset, None, role).unwrap().style);
    assert_eq!(styles(None), [Style::Askdf; 3]);
    assert_eq!(styles(Some("large")), [Style::Instruct; 3]);
    assert_eq!(styles(Some("paper")), [Style::Instruct, Style::TableR1, Style::Instruct]);
    for role in ROLES {
        assert_eq!(resolve(None, None, role).unwrap(), resolve(Some("small"), None, Role::Coder).unwrap());
        for preset in ["small", "large", "paper"] {
            assert!(resolve(Some(preset), None, role).unwrap().download_size() > Some(1_000_000_000));
        }
    }
}

#[test]
fn a_name_that_is_no_model_is_refused_without_a_download() {
    scratch();
    for name in ["smal", "", "./missing", "../a/b", "a/b/c", "models/missing.gguf", "a/b?c", "a/../b.gguf"] {
        let message = resolve(Some(name), None, Role::Coder).unwrap_err().to_string();
        assert!(message.starts_with("There is no model"), "{name}: {message}");
    }
    let unlisted = resolve(Some("owner/name/file.gguf"), None, Role::Coder).unwrap();
    assert!(!unlisted.is_ready() && unlisted.download_size().is_none());
}

#[test]
fn an_endpoint_takes_its_style_from_the_name_and_shows_no_secret() {
    scratch();
    let url = Some("http://user:secret@127.0.0.1:1/v1?key=secret");
    let style = |name| resolve(Some(name), url, Role::Coder).unwrap().style;
    assert_eq!(style("askdf:latest"), Style::Askdf);
    assert_eq!(style("Table-R1/Table-R1-Zero-8B"), Style::TableR1);
    assert_eq!(style("small"), Style::Instruct);
    assert_eq!(resolve(None, url, Role::Coder).unwrap().name, "http://127.0.0.1:1/v1");
    assert!(resolve(None, Some("localhost:11434"), Role::Coder).unwrap_err().to_string().contains("http://"));
}
