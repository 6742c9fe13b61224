//! How well a target's labels agree with its gold senses.

use std::collections::BTreeMap;

use senseflow::eval::Table;
use senseflow::induce::refined::join::{self, Weights};
use senseflow::induce::refined::{Fit, Grouping};

use crate::cases::Case;
use crate::logistic::Example;
use crate::method::Method;

/// The AMI, the B-cubed F and whether one sense has nine posts in ten. Adds to `labels` an example for each label.
pub fn score(
    method: &Method,
    case: &Case,
    (fit, grouping): &(Fit, Grouping),
    weights: &Weights,
    labels: &mut Vec<Example>,
) -> [f64; 3] {
    let model = fit.join(grouping, weights);
    let found = method.label(case, &model);
    let senses: Vec<u32> =
        found.iter().map(|found| found.map_or(u32::MAX, |(label, _)| label.sense as u32)).collect();
    let mut members = vec![BTreeMap::<u32, usize>::new(); model.senses.len()];
    let labelled = || found.iter().zip(&case.gold).filter_map(|(found, &gold)| Some(((*found)?, gold)));
    labelled().for_each(|((label, _), gold)| *members[label.sense].entry(gold).or_default() += 1);

    let merges = join::merges(grouping.likeness.clone(), weights);
    let traits = fit.outline(&grouping.likeness, &merges).traits;
    for ((label, probability), gold) in labelled() {
        let commonest = members[label.sense].iter().max_by_key(|&(_, count)| count).map(|(&gold, _)| gold);
        let features =
            traits[label.topic.unwrap_or(0)].into_iter().chain([probability]).map(f64::from).collect();
        labels.push(Example { features, is_positive: commonest == Some(gold), weight: 1.0 });
    }
    let largest: usize = members.iter().map(|counts| counts.values().sum()).max().unwrap_or(0);
    let table = Table::new(&case.gold, &senses);
    [table.ami(), table.b_cubed(), f64::from(10 * largest >= 9 * senses.len())]
}
