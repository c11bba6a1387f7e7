//! Random workflows.

use std::ops::Range;

use gridsched_kernel::dag::Edge;

use super::spec::{Generator, Shape};
use crate::base::random::{Random, Streams};

/// The fewest tasks that have all nine stages of a mosaic.
pub(super) const MONTAGE_LEAST: u32 = 11;

/// Draws the work of each task, and the edges.
pub(super) fn draw(generator: &Generator, streams: Streams) -> (Vec<f64>, Vec<Edge>) {
    let tasks = generator.tasks;
    let width = generator.width.unwrap_or(tasks.isqrt()).max(1);
    let mut random = streams.stream("workflow", 0);
    let mut weights = vec![1.0; tasks as usize];
    let links = match generator.shape {
        Shape::Layered => layered(tasks, width, generator.max_parents, &mut random),
        Shape::ForkJoin => fork_join(tasks, width),
        Shape::Montage => montage(&mut weights),
    };
    let spread = generator.spread.0;
    let mut around = |mean: f64| mean * random.uniform(1.0 - spread, 1.0 + spread);
    let unit = generator.mean_work.0 * f64::from(tasks) / weights.iter().sum::<f64>();
    let work = weights.iter().map(|weight| around(weight * unit)).collect();
    let edge = |(from, to)| Edge { from, to, bytes: around(generator.mean_bytes.0) };
    (work, links.into_iter().map(edge).collect())
}

fn layered(tasks: u32, width: u32, max_parents: u32, random: &mut Random) -> Vec<(u32, u32)> {
    let mut links = Vec::new();
    for task in width..tasks {
        let above = (task / width - 1) * width;
        let count = 1 + random.below(max_parents.into());
        let mut parents: Vec<_> =
            (0..count).map(|_| above + random.below(width.into()) as u32).collect();
        parents.sort_unstable();
        parents.dedup();
        links.extend(parents.into_iter().map(|parent| (parent, task)));
    }
    links
}

fn fork_join(tasks: u32, width: u32) -> Vec<(u32, u32)> {
    let (mut links, mut fork) = (Vec::new(), 0);
    while fork + 1 < tasks {
        let join = fork.saturating_add(width).saturating_add(1).min(tasks - 1);
        links.extend((fork + 1..join).flat_map(|task| [(fork, task), (task, join)]));
        if join == fork + 1 {
            links.push((fork, join));
        }
        fork = join;
    }
    links
}

/// Images are projected, overlapping pairs compared, the differences fitted by one model, the
/// images corrected and added up. `weights` gets each task's share of the work.
fn montage(weights: &mut [f64]) -> Vec<(u32, u32)> {
    let tasks = weights.len() as u32;
    let images = ((tasks - 6) / 5).max(2);
    let mut next = 0;
    let mut stage = |count: u32, weight: f64| -> Range<u32> {
        weights[next as usize..][..count as usize].fill(weight);
        next += count;
        next - count..next
    };
    let project = stage(images, 10.0);
    let compare = stage(tasks - 6 - 2 * images, 1.0);
    let (concatenate, model) = (stage(1, 2.0).start, stage(1, 4.0).start);
    let correct = stage(images, 2.0);
    let [table, add, shrink, encode] = [1.0, 6.0, 2.0, 1.0].map(|weight| stage(1, weight).start);

    let mut links = vec![(concatenate, model), (table, add), (add, shrink), (shrink, encode)];
    for (pair, task) in (0..).zip(compare) {
        let (first, distance) = (pair % images, 1 + (pair / images) % (images - 1));
        links.extend([(first, task), ((first + distance) % images, task), (task, concatenate)]);
    }
    for (image, task) in project.zip(correct) {
        links.extend([(image, task), (model, task), (task, table), (task, add)]);
    }
    links
}

#[cfg(test)]
mod tests {
    use gridsched_kernel::dag::Graph;

    use super::*;

    #[test]
    fn every_size_of_every_shape_is_a_graph_with_the_mean_work() {
        for shape in [Shape::Layered, Shape::ForkJoin, Shape::Montage] {
            let least = if shape == Shape::Montage { MONTAGE_LEAST } else { 0 };
            for tasks in (least..40).chain([3000]) {
                let generator = Generator { shape, tasks, ..Generator::default() };
                let (work, edges) = draw(&generator, Streams { seed: 1, run: 0 });
                let mut index = vec![0; Graph::index_len(work.len(), edges.len())];
                let graph = Graph::new(tasks as usize, &edges, &mut index).unwrap();
                let entries =
                    (0..tasks).filter(|&task| graph.inputs(task).len() == 0).count() as u32;
                let expected = match shape {
                    Shape::Layered => tasks.isqrt(),
                    Shape::ForkJoin => tasks.min(1),
                    Shape::Montage => ((tasks - 6) / 5).max(2),
                };
                assert_eq!(entries, expected, "{shape:?} {tasks}");
                assert!(tasks < 3000 || (work.iter().sum::<f64>() / 30_000.0 - 1.0).abs() < 0.03);
            }
        }
    }
}
