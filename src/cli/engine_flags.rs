//! The options that choose how frames are drawn.

use clap::ValueEnum;
use tilerast::{Backend, Binner, Options};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Processor {
    Auto,
    Gpu,
    Cpu,
}

#[derive(Clone, clap::Args)]
pub struct EngineFlags {
    /// What draws: the shaders (gpu), native threads (cpu), or whichever is faster for the job (auto)
    #[arg(
        long,
        global = true,
        value_enum,
        default_value = "auto",
        hide_possible_values = true,
        value_name = "auto|gpu|cpu"
    )]
    pub backend: Processor,
    /// The GPU, by its number in `tilerast devices` or a part of its name; implies --backend gpu
    #[arg(long, global = true, value_name = "NUMBER|NAME")]
    pub adapter: Option<String>,
    /// What assigns primitives to tiles; implies --backend gpu
    #[arg(long, global = true, value_enum, hide_possible_values = true, value_name = "auto|cpu|gpu")]
    pub binner: Option<Processor>,
    /// Workgroup memory that the tile shader holds; implies --backend gpu [default: 4096]
    #[arg(long, global = true, value_name = "BYTES")]
    pub groupshared: Option<u32>,
    /// Draw as a GPU without 64-bit atomics does; implies --backend gpu
    #[arg(long, global = true)]
    pub no_atomics: bool,
}

impl EngineFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::new().backend(match self.backend {
            Processor::Auto => Backend::Auto,
            Processor::Gpu => Backend::Gpu,
            Processor::Cpu => Backend::Cpu,
        });
        if let Some(binner) = self.binner {
            options = options.binner(match binner {
                Processor::Auto => Binner::Auto,
                Processor::Gpu => Binner::Gpu,
                Processor::Cpu => Binner::Cpu,
            });
        }
        let options = self.adapter.iter().fold(options, Options::adapter);
        let options = self.groupshared.into_iter().fold(options, Options::groupshared);
        if self.no_atomics { options.without_atomics() } else { options }
    }
}
