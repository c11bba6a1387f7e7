//! Builds the library and C programs as a user would, and runs them under valgrind.

use std::path::Path;
use std::process::Command;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn static_library() -> String {
    let build = ["build", "--package", "gridsched-ffi", "--message-format", "json"];
    run(Command::new(env!("CARGO")).args(build))
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
        .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default())
        .find_map(|file| file.as_str().filter(|file| file.ends_with(".a")).map(String::from))
        .expect("cargo names the library")
}

fn under_valgrind(source: &str) -> String {
    with_header_in("include", source)
}

fn with_header_in(folder: &str, source: &str) -> String {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(source.replace(['/', '.'], "_"));
    let strict = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-I", folder, source];
    run(Command::new("gcc")
        .current_dir(CRATE)
        .args(strict)
        .arg(static_library())
        .arg("-o")
        .arg(&program));
    let checks = ["--error-exitcode=1", "--leak-check=full", "--errors-for-leak-kinds=all"];
    run(Command::new("valgrind").args(checks).arg(program))
}

#[test]
fn the_tour_gives_the_known_answers() {
    let want = "sum 499500\n\
                7 replicas; 10 of 33 with chance 0.993\n\
                task 0 on 1 from 0 to 1\n\
                task 1 on 1 from 1 to 5\n\
                task 2 on 0 from 2 to 5\n\
                makespan 5\n";
    assert_eq!(under_valgrind("examples/tour.c"), want);
}

#[test]
fn the_manual_quotes_an_example_that_runs() {
    let want = "1000 tasks done at 1000\nthe workflow ends at 5\n";
    assert_eq!(under_valgrind("examples/controllers.c"), want);
    let example = include_str!("../examples/controllers.c").replace("\n  ", "\n");
    let blocks: Vec<_> = include_str!("../../../docs/embedding.md").split("```c\n").collect();
    assert_eq!(blocks.len(), 3);
    for block in &blocks[1..] {
        assert!(example.contains(block.split_once("```").unwrap().0), "{block}");
    }
}

#[test]
fn every_call_and_status_works() {
    under_valgrind("tests/calls.c");
}

/// With their own header too, as programs that were compiled then and are linked now.
#[test]
fn the_programs_of_release_0_1_0_work() {
    let released = "../../tests/released/0.1.0/c";
    for header in ["include", &format!("{released}/include")] {
        let tour = with_header_in(header, &format!("{released}/tour.c"));
        assert!(tour.starts_with("sum 499500\n7 replicas") && tour.ends_with("makespan 5\n"));
        with_header_in(header, &format!("{released}/calls.c"));
    }
}

#[test]
fn the_programs_of_release_0_2_0_work() {
    let released = "../../tests/released/0.2.0/c";
    for header in ["include", &format!("{released}/include")] {
        with_header_in(header, &format!("{released}/controllers.c"));
    }
}

#[test]
fn both_controllers_work() {
    under_valgrind("tests/controllers.c");
}

#[test]
fn the_header_is_up_to_date() {
    let config = cbindgen::Config::from_file(Path::new(CRATE).join("cbindgen.toml")).unwrap();
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(Path::new(CRATE).join("src/lib.rs"));
    let changed =
        builder.generate().unwrap().write_to_file(Path::new(CRATE).join("include/gridsched.h"));
    assert!(!changed, "include/gridsched.h was out of date, and has been written anew: commit it");
}
