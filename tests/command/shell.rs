//! The command among other programs: pipes, full disks, completions and editors.

use gridsched_tests::gridsched;
use serde_json::Value;

use crate::{bash, succeeds, with_plain};

#[test]
fn a_closed_pipe_is_no_failure() {
    for command in ["schema", "run s.toml --json", "presets", "completions zsh", "--help"] {
        // The pipe's reader has gone before the command starts.
        let script = format!("exec 3> >(true); wait $!; $GRIDSCHED {command} >&3");
        let output = bash(with_plain(), &script);
        assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""), "{command}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /dev/full")]
fn a_full_disk_is_reported_and_leaves_the_old_file() {
    let folder = with_plain();
    for script in [
        "$GRIDSCHED run s.toml --json > /dev/full",
        "echo old > g.svg; trap '' XFSZ; ulimit -f 1; $GRIDSCHED run s.toml --svg g.svg",
    ] {
        let output = bash(&folder, script);
        assert!(output.code == Some(1) && output.stderr.contains("cannot write"), "{output:?}");
    }
    assert_eq!(succeeds(&folder, "ls -A; cat g.svg"), "g.svg\ns.toml\nold\n");
}

#[test]
fn bash_completes_commands() {
    let script = "source <($GRIDSCHED completions bash); COMP_WORDS=(gridsched sw); COMP_CWORD=1
                  _gridsched gridsched sw gridsched; echo ${COMPREPLY[@]}";
    assert_eq!(succeeds(".", script), "sweep\n");
}

#[test]
fn every_command_has_examples_in_its_help() {
    let help = gridsched!("--help").stdout;
    let rows = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names: Vec<_> = rows.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.len() > 9);
    for name in names.into_iter().filter(|&name| name != "help") {
        assert!(gridsched!(name, "--help").stdout.contains("Example"), "{name}");
    }
}

#[test]
fn every_reference_in_the_schema_resolves() {
    fn references(value: &Value) -> Vec<&str> {
        match value {
            Value::Array(items) => items.iter().flat_map(references).collect(),
            Value::Object(keys) => {
                keys.values().flat_map(references).chain(value["$ref"].as_str()).collect()
            }
            _ => vec![],
        }
    }
    let schema = gridsched!("schema").json();
    assert_eq!(schema["allOf"].as_array().unwrap().len(), 5);
    for alias in ["\"guided\"", "\"neighbors\""] {
        assert!(schema["$defs"]["load-sharing"].to_string().contains(alias), "{alias}");
    }
    for target in references(&schema) {
        assert!(schema.pointer(&target[1..]).is_some(), "{target}");
    }
}

#[test]
fn messages_show_numbers_as_people_write_them() {
    let folder = with_plain();
    let run = |set: &str| bash(&folder, &format!("$GRIDSCHED run s.toml --set {set}"));
    run("seed=99999999999999999999").assert_refused(&["`99999999999999999999` does not fit here"]);
    run("dispatch.cost=00:01:00")
        .assert_refused(&["a date or a time of day", "put it in \"quotes\""]);
    run("workload.pattern=3").assert_refused(&["does not fit here", "\"uniform\", \"increasing\""]);
    for table in ["platform.lan=[1,1,1]", "dispatch=[{ cost = 1 }]", "platform.clusters=[[]]"] {
        run(&format!("'{table}'")).assert_refused(&["a list does not fit here", "give a table"]);
    }
    run("workload.tasks=1e30").assert_refused(&["`1e30` does not fit here"]);
    assert!(run("policies.1.chunk=1e9").stdout.contains("css chunk=1e9 "));
    gridsched!("solve", "replicas", "--p", "2").assert_refused(&["at most 1;"]);
}
