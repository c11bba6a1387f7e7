use std::fs;
use std::process::{Command, Stdio};

use crate::{PROGRAM, ROOT, bash, succeeds, with_plain};

const SWEEP: &str =
    "$GRIDSCHED sweep s.toml --vary workload.tasks=8..32:x2 --vary platform.clusters.0.nodes=1,4";

#[test]
fn the_table_has_a_row_for_each_point_policy_and_metric() {
    let folder = with_plain();
    let script = format!("{SWEEP} --out o >&2 && grep -E 'metric|makespan' o/results.csv");
    let want =
        "version,point,workload.tasks,platform.clusters.0.nodes,policy,label,runs,metric,mean,ci95
1,0,8,1,ss,ss,1,makespan_s,8.0,
1,0,8,1,css,css chunk=8,1,makespan_s,8.0,
1,1,8,4,ss,ss,1,makespan_s,2.0,
1,1,8,4,css,css chunk=8,1,makespan_s,8.0,
1,2,16,1,ss,ss,1,makespan_s,16.0,
1,2,16,1,css,css chunk=8,1,makespan_s,16.0,
1,3,16,4,ss,ss,1,makespan_s,4.0,
1,3,16,4,css,css chunk=8,1,makespan_s,8.0,
1,4,32,1,ss,ss,1,makespan_s,32.0,
1,4,32,1,css,css chunk=8,1,makespan_s,32.0,
1,5,32,4,ss,ss,1,makespan_s,8.0,
1,5,32,4,css,css chunk=8,1,makespan_s,8.0,
";
    assert_eq!(succeeds(&folder, &script), want);
    let plot = fs::read_to_string(folder.path().join("o/plots/makespan_s.svg")).unwrap();
    let plot = roxmltree::Document::parse(&plot).unwrap();
    let panels = plot.descendants().filter(|node| node.is_text());
    assert_eq!(panels.filter(|node| node.text().unwrap().contains("nodes=")).count(), 2);
}

#[test]
fn killed_again_and_again_it_ends_as_if_undisturbed() {
    let folder = with_plain();
    let sweep =
        "sweep s.toml --set workload={tasks=9000,pattern='random'} --vary seed=1..120 --out";
    let start = |out: &str| {
        let mut command = Command::new(PROGRAM);
        command.current_dir(&folder).args(sweep.split(' ')).arg(out);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let done = || fs::read_dir(folder.path().join("killed/points")).map_or(0, Iterator::count);
    let mut kills = 0;
    for goal in [1, 20, 50, 80] {
        let mut child = start("killed");
        while done() < goal && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        kills += u32::from(!child.wait().unwrap().success());
    }
    assert!(kills > 0);
    // What a crash of the machine can leave.
    fs::write(folder.path().join("killed/points/0.json"), "{\"version\":1,").unwrap();
    assert!(["killed", "whole"].iter().all(|out| start(out).wait().unwrap().success()));
    succeeds(&folder, "diff --recursive --exclude='.tmp*' killed whole");
}

#[test]
fn the_folder_of_another_sweep_is_refused_and_left_alone() {
    let folder = with_plain();
    let sweep = "$GRIDSCHED sweep s.toml --set workload.file=t.csv --vary seed=1,2 --out o";
    succeeds(&folder, &format!("printf 'seconds\\n1\\n' > t.csv; {sweep} && cp -r o before"));
    for (script, cause) in [
        (sweep.replace("1,2", "1,3"), "other keys or values"),
        (format!("{sweep} --set runs=2"), "other changes in --set"),
        (format!("echo 2 >> t.csv; {sweep}"), "other contents in `t.csv`"),
        (format!("echo 'runs = 3' >> s.toml; {sweep}"), "another scenario"),
        (format!("mkdir om; touch om/results.csv; {sweep}m"), "which no sweep wrote"),
    ] {
        bash(&folder, &script).assert_refused(&[cause]);
    }
    succeeds(&folder, "diff --recursive o before");
}

#[test]
fn a_bad_value_is_named_before_any_work() {
    let folder = with_plain();
    bash(&folder, "$GRIDSCHED sweep s.toml --vary workload.tasks=1,2,many --out o")
        .assert_refused(&["--vary", "many"]);
    assert!(!folder.path().join("o").exists());
}

#[test]
fn a_merge_names_the_missing_shards() {
    let folder = with_plain();
    succeeds(&folder, &format!("{SWEEP} --out o --shard 1/4 && {SWEEP} --out o --shard 2/4"));
    let merge = bash(&folder, "$GRIDSCHED merge o");
    assert_eq!(merge.code, Some(1));
    assert!(merge.stderr.contains("missing shards: 0/4, 3/4"), "{}", merge.stderr);
    assert!(!folder.path().join("o/results.csv").exists());
}

#[test]
fn a_job_array_fits_the_points_and_slurm_and_logs_in_its_folder() {
    let folder = with_plain();
    for (seeds, out, last) in [("1..3", "few", 2), ("1..1500", "it's 5%", 1000)] {
        let sweep = format!("$GRIDSCHED sweep s.toml --vary seed={seeds} --slurm 2000");
        let script = succeeds(&folder, &format!("{sweep} --out \"{out}\" && cat \"{out}\"/job*"));
        assert!(script.contains(&format!("#SBATCH --array=0-{last}\n")), "{script}");
        assert!(script.contains(&format!("/{}/slurm-%A_%a.out\"\n", out.replace('%', "%%"))));
    }
    let rerun =
        "sbatch() { ls \"$2\"; }; eval \"$($GRIDSCHED merge it* 2>&1 | grep -o 'sbatch --.*')\"";
    assert_eq!(succeeds(&folder, rerun), "it's 5%/job.sbatch\n");
}

/// Writes the script for a sweep whose names are full of what shells expand, and has `run` run it.
fn assert_the_script_gives_the_local_bytes(run: &str) {
    let folder = with_plain();
    let sweep = format!("{SWEEP} --set \"policies.0.label=\\$(touch hit) it's \\`a\\`\"");
    let script = format!(
        "{sweep} --out local && {sweep} --out 'far $away' --slurm 4 && cp far*/job.sbatch . &&
         {run} && $GRIDSCHED merge far* && diff --recursive --exclude=job.sbatch --exclude=slurm-* local far*"
    );
    succeeds(&folder, &script);
    assert!(succeeds(&folder, "cat far*/results.csv").contains("$(touch hit) it's `a`"));
    assert!(!folder.path().join("hit").exists());
}

#[test]
fn shards_that_run_at_once_give_the_bytes_of_a_local_run() {
    assert_the_script_gives_the_local_bytes(
        "seq 0 3 | xargs -P 4 -I{} env SLURM_ARRAY_TASK_ID={} sh job.sbatch",
    );
}

#[test]
#[ignore = "needs root and Slurm; `make test-slurm` installs and starts it"]
fn a_slurm_job_array_gives_the_bytes_of_a_local_run() {
    assert_the_script_gives_the_local_bytes(&format!(
        "'{ROOT}/scripts/with-slurm' sbatch --wait job.sbatch && ls far*/slurm-*_3.out"
    ));
}
