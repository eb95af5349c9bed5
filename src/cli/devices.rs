//! `tilerast devices`.

use tilerast::DeviceReport;

use super::{Common, Outcome, print};

pub(super) fn run(common: &Common) -> Outcome {
    let devices = tilerast::devices();
    if common.json {
        return print::json(&devices);
    }
    if devices.is_empty() {
        print::line("There is no adapter. For a software one on Debian, install mesa-vulkan-drivers and libvulkan1.")?;
    }
    devices.iter().enumerate().try_for_each(describe)?;
    let threads = rayon::current_num_threads();
    match devices.iter().find(|device| device.auto) {
        Some(device) => print::line(format_args!(
            "auto takes {} for big jobs, and else the CPU ({threads} threads)",
            device.info.name
        )),
        None => print::line(format_args!("auto takes the CPU ({threads} threads)")),
    }
}

fn describe((number, DeviceReport { info, fault, .. }): (usize, &DeviceReport)) -> Outcome {
    let yes_no = |has: bool| if has { "yes" } else { "no" };
    print::line(format_args!("{} ({}, {})", info.name, info.api, if info.software { "software" } else { "hardware" }))?;
    print::line(format_args!("  number           {number}"))?;
    print::line(format_args!("  driver           {}", info.driver))?;
    print::line(format_args!("  largest binding  {:.0} MiB", info.max_binding_bytes as f64 / f64::from(1 << 20)))?;
    print::line(format_args!("  groupshared      {} bytes", info.max_groupshared_bytes))?;
    print::line(format_args!("  64-bit atomics   {}", yes_no(info.atomics_64)))?;
    print::line(format_args!("  timestamps       {}", yes_no(info.timestamps)))?;
    print::line(format_args!("  self-check       {}", fault.as_deref().unwrap_or("passed: the same bits as the CPU")))
}
