//! What the binary says about itself.

use crate::support::Folder;

fn printed(line: &str) -> String {
    let output = Folder::with(&[]).command(line).env_remove("XDG_RUNTIME_DIR").output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8(output.stderr).unwrap()), (Some(0), String::new()), "{line}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_examples_in_the_help_are_valid_command_lines() {
    for command in ["", "render", "grid", "select", "info"] {
        let help = printed(&format!("{command} --help"));
        let examples: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  tilerast ")).collect();
        assert!(examples.len() >= 2, "{help}");
        // None of their files exists, which is exit 1. A wrong command line is exit 2.
        for example in examples.into_iter().filter(|example| example.split(' ').nth(1).unwrap().contains(['.', '/'])) {
            let output = Folder::with(&[]).command(&example.replace('\'', "")).output().unwrap();
            assert_eq!(output.status.code(), Some(1), "{example}: {}", output.stderr.escape_ascii());
        }
    }
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(printed(&format!("completions {shell}")).contains("drop-classes"), "{shell}");
    }
}

#[test]
fn listing_adapters_without_a_desktop_is_quiet() {
    assert!(printed("devices").contains("auto takes"));
}
