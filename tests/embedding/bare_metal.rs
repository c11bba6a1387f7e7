//! The Cortex-M programs under QEMU, beside the same job on the host.

#[path = "../../kernel/examples/bare-metal/src/job.rs"]
mod job;

use std::process::Command;

use gridsched_kernel::chunk::registry::ENTRIES;

use crate::bench::named;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn with_toolchain(arguments: &[&str]) -> String {
    let script = format!("{ROOT}/scripts/with-arm-toolchain");
    let output = Command::new(script).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn emulated(program: &str) -> Vec<String> {
    let output = with_toolchain(&["cargo", "run", "--locked", "--release", "--bin", program]);
    output.lines().filter(|line| !line.starts_with("RAM")).map(String::from).collect()
}

fn on_host(policy: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let show = |lease: &gridsched_kernel::chunk::Lease| {
        lines.push(format!("{} {} {}", lease.worker.0, lease.first, lease.size));
    };
    job::run(named(policy, &[]), show).unwrap();
    lines
}

fn image(program: &str) -> String {
    format!("{ROOT}/target/arm/thumbv7em-none-eabihf/release/{program}")
}

/// Code, constants and initial data.
fn flash(program: &str) -> usize {
    let table = with_toolchain(&["size", &image(program)]);
    let row = table.lines().nth(1).unwrap().split_whitespace();
    row.take(2).map(|bytes| bytes.parse::<usize>().unwrap()).sum()
}

#[test]
#[ignore = "needs a cross compiler and QEMU; `make test-firmware` installs them"]
fn the_microcontroller_agrees_with_the_host_and_links_one_policy() {
    with_toolchain(&["cargo", "build", "--locked", "--release"]);
    assert_eq!(emulated("finish-time"), on_host("finish-time"));
    assert_eq!(emulated("gss"), on_host("gss"));
    let all: Vec<_> = ENTRIES.iter().flat_map(|entry| on_host(entry.name)).collect();
    assert!(emulated("registry") == all);

    let [gss, finish_time] = ["gss", "finish-time"].map(|name| flash(name) - flash("empty"));
    assert!(gss <= 16 * 1024 && finish_time <= 24 * 1024, "{gss} and {finish_time} bytes");
    let symbols = |program| with_toolchain(&["nm", &image(program)]);
    for unused in ["finish_time", "RoundPlan", "StagePlan", "libm"] {
        assert!(
            symbols("registry").contains(unused) && !symbols("gss").contains(unused),
            "{unused}"
        );
    }
}
