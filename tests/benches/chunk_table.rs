//! Prints the table of every chunk policy on the standard cases, as Markdown.

use gridsched_kernel::chunk::registry::ENTRIES;
use gridsched_tests::chunk_cases::{Case, SMOOTH, UNEQUAL, worst};
use gridsched_tests::data;

fn main() {
    let mut columns: Vec<(&str, Vec<Case>)> = vec![
        ("Smooth", SMOOTH.into_iter().flat_map(Case::all_four_clusters).collect()),
        ("Random", Case::all_four_clusters(("random", 0.5)).collect()),
    ];
    let has_data = std::env::var_os("GRIDSCHED_DATA").is_some();
    for name in ["bwa", "seismology"].into_iter().filter(|_| has_data) {
        let times = std::fs::read_to_string(data(&format!("tasks/{name}.csv"))).unwrap();
        columns.push((name, vec![Case::measured(&UNEQUAL, times)]));
    }
    let each_node =
        |left| (0..UNEQUAL.len()).map(|n| Case::setback(&UNEQUAL, 4000, n, 0.5, left)).collect();
    columns.extend([("Slows", each_node(0.1)), ("Dies", each_node(0.0))]);
    columns.push(("Cliff", vec![Case::cliff()]));

    let headings: Vec<_> = columns.iter().map(|column| column.0).collect();
    println!("| Policy | {} |\n|---|{}", headings.join(" | "), "---|".repeat(columns.len()));
    // Every policy's front-ends prefetch, and share out their chunks as well as we know how.
    let terms = "dispatch = { prefetch = true, local_policy = 'finish-time' }";
    for name in ENTRIES.iter().map(|entry| entry.name) {
        print!("| `{name}` |");
        for (_, cases) in &columns {
            let score = worst(cases.iter().map(|case| case.with(terms)), &format!("'{name}'"));
            print!(" {:.3} ({:.0}) |", score.ratio, score.assignments);
        }
        println!();
    }
}
