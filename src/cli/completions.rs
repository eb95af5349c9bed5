//! `tilerast completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Arguments, Outcome, print};

const EXAMPLES: &str = "\
Examples:
  tilerast completions bash > ~/.local/share/bash-completion/completions/tilerast
  tilerast completions fish > ~/.config/fish/completions/tilerast.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell that the script is for
    shell: Shell,
}

impl Completions {
    pub(super) fn run(&self) -> Outcome {
        // Into memory, since the generator panics on a stream that is closed.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "tilerast", &mut script);
        print::line(String::from_utf8_lossy(&script).trim_end())
    }
}
