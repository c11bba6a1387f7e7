//! The dissertation on load sharing. Its plots are lost, so the claims are those of its prose.

mod clusters;
mod one_cluster;

use super::{Claim, Figure, Lab};

pub(super) fn figures() -> Vec<Figure> {
    [one_cluster::figures(), clusters::figures()].concat()
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    [one_cluster::claims(lab), clusters::claims(lab)].concat()
}

fn ratio(name: &str, title: &str, preset: &'static str) -> Figure {
    Figure::new(name, title, preset).plot("ratio")
}
