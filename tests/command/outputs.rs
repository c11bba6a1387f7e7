//! No output takes the place of an input or of another output, and none is left half written.

use crate::{bash, succeeds, with_plain};

#[test]
fn an_input_is_never_overwritten_by_whatever_path() {
    let folder = with_plain();
    let files = "printf 'seconds\\n1\\n' > t.csv; printf 'task,p,q\\na,1,2\\n' > c.csv
                 echo 'digraph { a }' > g.dot; mkdir sub; ln -s ../t.csv sub/soft.csv
                 ln t.csv hard.csv; ln -s .. sub/up";
    succeeds(&folder, files);
    let contents = || succeeds(&folder, "ls -A . sub; cat s.toml t.csv c.csv g.dot");
    let before = contents();
    let timed = "run s.toml --set workload.file=t.csv";
    for command in [
        "run s.toml --svg s.toml".to_owned(),
        "run s.toml --charts \"$PWD\"/sub/../s.toml".to_owned(),
        "run - --svg s.toml < s.toml".to_owned(),
        format!("{timed} --trace ./t.csv"),
        format!("{timed} --values sub/soft.csv"),
        format!("{timed} --trace hard.csv"),
        format!("{timed} --trace sub/up/t.csv"),
        "plan g.dot --costs c.csv --csv c.csv".to_owned(),
        "plan g.dot --speeds 1 --svg g.dot".to_owned(),
    ] {
        bash(&folder, &format!("$GRIDSCHED {command}")).assert_refused(&["overwrite the input"]);
        assert_eq!(contents(), before, "{command}");
    }
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let folder = with_plain();
    succeeds(&folder, "ln -s new.svg link.svg");
    for outputs in ["--svg a.svg --charts ./a.svg", "--svg link.svg --charts new.svg"] {
        let output = bash(&folder, &format!("$GRIDSCHED run s.toml {outputs}"));
        output.assert_refused(&["overwrite the output"]);
    }
    assert_eq!(succeeds(&folder, "ls -A"), "link.svg\ns.toml\n");
    bash(&folder, "$GRIDSCHED run s.toml --svg a.svg > a.svg").assert_refused(&["standard output"]);
    succeeds(&folder, "$GRIDSCHED run s.toml --svg /dev/null --charts /dev/null");
}

#[test]
fn an_output_that_cannot_be_written_is_found_before_the_run() {
    for (path, cause) in [("none/a.svg", "its folder does not exist"), (".", "it is a folder")] {
        let output = bash(with_plain(), &format!("$GRIDSCHED run s.toml --svg {path}"));
        assert_eq!((output.code, output.stdout.as_str()), (Some(1), ""));
        assert!(output.stderr.contains(cause), "{output:?}");
    }
}

#[test]
fn an_interrupt_leaves_no_temporary_file() {
    for signal in ["INT", "TERM"] {
        // The signal comes once the temporary file has bytes in it, of some millions.
        let script = format!(
            "set -m
             $GRIDSCHED run s.toml --set workload.tasks=50000 --trace t.json >/dev/null &
             until [ -s .tmp* ] || ! kill -0 $!; do :; done
             kill -{signal} $!; wait $!; echo $?; ls -A"
        );
        let printed = succeeds(with_plain(), &script);
        // On a busy machine, the file may be whole before the signal comes.
        let is_whole = printed.ends_with("\ns.toml\nt.json\n");
        assert!(is_whole || ["130\ns.toml\n", "143\ns.toml\n"].contains(&&*printed), "{printed}");
    }
}
