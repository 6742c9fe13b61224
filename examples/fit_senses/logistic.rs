//! Weighted logistic regression by Newton's method.

/// How strongly coefficients are drawn to 0, as a share of the examples' weight.
const RIDGE: f64 = 0.002;

/// One observation.
pub struct Example {
    pub features: Vec<f64>,
    pub is_positive: bool,
    pub weight: f64,
}

/// The coefficients that best predict the `examples`, of which there is at least one.
pub fn fit(examples: &[&Example]) -> Vec<f64> {
    let width = examples[0].features.len();
    let sum = |value: &dyn Fn(&[f64]) -> f64| -> f64 {
        examples.iter().map(|one| one.weight * value(&one.features)).sum()
    };
    // A penalty in proportion to a feature's variance does not depend on its unit, and spares the constant.
    let penalty = |column: usize| {
        let mean = sum(&|features| features[column]) / sum(&|_| 1.0);
        RIDGE * sum(&|features| (features[column] - mean).powi(2)) + 1e-6
    };
    let penalties: Vec<f64> = (0..width).map(penalty).collect();
    let mut coefficients = vec![0.0; width];
    for _ in 0..6 {
        // The Hessian, with the gradient as one more column.
        let mut system = vec![vec![0.0; width + 1]; width];
        for Example { features, is_positive, weight } in examples {
            let odds: f64 = features.iter().zip(&coefficients).map(|(value, factor)| value * factor).sum();
            let chance = 1.0 / (1.0 + (-odds).exp());
            // The Hessian is symmetric, so only its lower half is summed. Many features are 0.
            for (at, &value) in features.iter().enumerate().filter(|(_, value)| **value != 0.0) {
                let (row, curvature) = (&mut system[at], weight * chance * (1.0 - chance) * value);
                row.iter_mut().zip(&features[..=at]).for_each(|(cell, other)| *cell += curvature * other);
                row[width] += weight * (f64::from(*is_positive) - chance) * value;
            }
        }
        for (row, column) in (0..width).flat_map(|column| (0..column).map(move |row| (row, column))) {
            system[row][column] = system[column][row];
        }
        for (at, row) in system.iter_mut().enumerate() {
            row[at] += penalties[at];
            row[width] -= penalties[at] * coefficients[at];
        }
        coefficients.iter_mut().zip(solve(system)).for_each(|(coefficient, step)| *coefficient += step);
    }
    coefficients
}

/// Gauss-Jordan elimination of a positive definite system whose last column is its right-hand side.
fn solve(mut system: Vec<Vec<f64>>) -> Vec<f64> {
    for pivot in 0..system.len() {
        let pivot_row: Vec<f64> = system[pivot].iter().map(|cell| cell / system[pivot][pivot]).collect();
        for row in &mut system {
            let factor = row[pivot];
            row.iter_mut().zip(&pivot_row).for_each(|(cell, value)| *cell -= factor * value);
        }
        system[pivot] = pivot_row;
    }
    system.iter().map(|row| row[row.len() - 1]).collect()
}
