//! The DOT and STG readers, on random graphs in random spellings and on damaged files.

use std::collections::BTreeMap;
use std::fmt::Write;

use gridsched::{Source, Workflow};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Work by task, and bytes by child and parent. Parents have the lower numbers.
#[derive(Debug, Clone, PartialEq)]
struct Sketch {
    work: Vec<u32>,
    edges: BTreeMap<(usize, usize), u32>,
}

fn sketches() -> impl Strategy<Value = Sketch> {
    (1..9_usize).prop_flat_map(|tasks| {
        let edges = btree_map((0..tasks, 0..tasks), 0..3000_u32, 0..=tasks.pow(2) / 2);
        (vec(0..3000_u32, tasks), edges).prop_map(|(work, mut edges)| {
            edges.retain(|(child, parent), _| parent < child);
            Sketch { work, edges }
        })
    })
}

/// What was read, given that the digits in an id are the task's number.
fn read(text: &str) -> Sketch {
    let workflow = Workflow::read(&Source::new("w", text));
    let workflow = workflow.unwrap_or_else(|fault| panic!("{fault}\n{text}"));
    let number = |id: &String| id.replace(|c: char| !c.is_ascii_digit(), "").parse().unwrap();
    let numbers: Vec<usize> = workflow.ids().iter().map(number).collect();
    let mut work = vec![u32::MAX; numbers.len()];
    numbers.iter().zip(workflow.work()).for_each(|(&task, &amount)| work[task] = amount as u32);
    let ends = |to: u32, from: u32| (numbers[to as usize], numbers[from as usize]);
    let edges = workflow.edges().iter().map(|edge| (ends(edge.to, edge.from), edge.bytes as u32));
    Sketch { work, edges: edges.collect() }
}

/// A stream of choices among spellings.
#[derive(Debug, Clone)]
struct Style(Vec<Index>);

impl Style {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        self.0.rotate_left(1);
        self.0[0].get(options).clone()
    }

    fn gap(&mut self) -> &'static str {
        self.pick(&[
            " ",
            "\t",
            "\n",
            "\r\n",
            "\r",
            "/* \" -> } */",
            " // a -> b\n",
            "\n# 1 \"x\"\n",
        ])
    }

    fn size(&mut self, size: u32) -> String {
        let value = self.pick(&[
            format!("{size}"),
            format!("\"{size}.0\""),
            format!("{size}0e-1"),
            format!("\" {size}E+0\""),
        ]);
        let key = self.pick(&["size", "Size", "\"size\"", "weight"]);
        let other = self.pick(&["", "label=\"]\\\" size=7\",", "label=<<i>size=7</i>>;", "a=b]["]);
        format!("[{other}{key}{}={value}]", self.gap())
    }
}

fn styles() -> impl Strategy<Value = Style> {
    vec(any::<Index>(), 61).prop_map(Style)
}

fn dot(sketch: &Sketch, mut style: Style) -> String {
    let mut id = |task| {
        let awkward = ["t#", "#", "é_#", "\"node #\"", "\"#->{;}\"", "\"\\\"#\"", "\"// #\""];
        style.pick(&awkward).replace('#', &format!("{task}"))
    };
    let ids: Vec<_> = (0..sketch.work.len()).map(&mut id).collect();
    let mut statements = Vec::new();
    for (id, &work) in ids.iter().zip(&sketch.work) {
        statements.push(format!("{id}{}{}", style.gap(), style.size(work)));
    }
    for (&(child, parent), &bytes) in &sketch.edges {
        let (from, to, size) = (&ids[parent], &ids[child], style.size(bytes));
        statements.push(style.pick(&[
            format!("{from}->{to}{size}"),
            format!("{from}:port:n -> {{{to}}} {size}"),
            format!("subgraph s{child}_{parent} {{ EDGE {size} {from} -> {to} }}"),
            format!("{from} -> {to} {from} -> {to} {size}"),
        ]));
    }
    let mut text =
        style.pick(&["digraph{", "\u{feff}/**/ strict DiGraph \"g\" { size=\"7,7\" "]).to_owned();
    while !statements.is_empty() {
        let place = style.pick(&(0..statements.len()).collect::<Vec<_>>());
        write!(text, "{}{}{}", statements.swap_remove(place), style.pick(&["", ";"]), style.gap())
            .unwrap();
    }
    text + "}"
}

fn stg(sketch: &Sketch, mut style: Style, has_costs: bool) -> String {
    let (tasks, newline) = (sketch.work.len(), style.pick(&["\n", "\r\n", "\r"]));
    let declared = style.pick(&[tasks, tasks.checked_sub(2).unwrap_or(tasks)]);
    let mut text = format!("{}{declared}\n", style.pick(&["", "\u{feff}", "# note\n\n", "   "]));
    for (task, work) in sketch.work.iter().enumerate() {
        let parents = sketch.edges.range((task, 0)..(task + 1, 0));
        let gap = style.pick(&[" ", "\t", "     "]);
        write!(text, "{gap}{task}{gap}{work}{gap}{}", parents.clone().count()).unwrap();
        for ((_, parent), bytes) in parents {
            text += &if has_costs { format!("\n{parent} {bytes}") } else { format!(" {parent}") };
        }
        text += style.pick(&["\n", " \n\n", " # 1 2 3\n"]);
    }
    text.replace('\n', newline)
}

const SCRAPS: [&str; 24] = [
    "",
    "{",
    "}",
    "[",
    "]",
    "\"",
    "\\",
    "<",
    ">",
    "->",
    "--",
    "=",
    ",",
    "/*",
    "#",
    "\n",
    "-",
    "é",
    "1e999",
    "nan",
    "18446744073709551615",
    " 0 ",
    " subgraph ",
    "\0",
];

/// Each edit replaces up to three characters with a scrap.
fn damaged(text: &str, edits: &[(Index, usize, &str)]) -> String {
    let mut letters: Vec<_> = text.chars().collect();
    for (place, length, scrap) in edits {
        let start = place.index(letters.len() + 1);
        letters.splice(start..(start + length).min(letters.len()), scrap.chars());
    }
    letters.into_iter().collect()
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(400))]

    #[test]
    fn any_spelling_of_dot_gives_the_same_graph(sketch in sketches(), style in styles()) {
        prop_assert_eq!(read(&dot(&sketch, style)), sketch);
    }

    #[test]
    fn any_layout_of_stg_gives_the_same_graph(mut sketch in sketches(), style in styles(), has_costs: bool) {
        sketch.edges.values_mut().filter(|_| !has_costs).for_each(|bytes| *bytes = 0);
        prop_assert_eq!(read(&stg(&sketch, style, has_costs)), sketch);
    }
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(4000))]

    #[test]
    fn a_damaged_file_gives_a_sound_graph_or_names_a_place(
        sketch in sketches(),
        style in styles(),
        format in 0..4,
        edits in vec((any::<Index>(), 0..4_usize, select(&SCRAPS[..])), 1..4),
    ) {
        let text = if format < 2 { stg(&sketch, style, format == 0) } else { dot(&sketch, style) };
        let text = damaged(&text, &edits);
        match Workflow::read(&Source::new("w", &text)) {
            Ok(workflow) => {
                let (tasks, edges) = (workflow.work().len(), workflow.edges());
                let mut index = vec![0; gridsched_kernel::dag::Graph::index_len(tasks, edges.len())];
                prop_assert!(gridsched_kernel::dag::Graph::new(tasks, edges, &mut index).is_ok());
                prop_assert!(workflow.work().iter().all(|work| work.is_finite() && *work >= 0.0));
            }
            Err(fault) => prop_assert!(fault.place.is_some() && fault.help.is_some(), "{:?}\n{}", fault, text),
        }
    }
}
