//! Candidate rows joined into events.

use logitlab_core::kernels::Matrix;

use crate::error::Result;
use crate::read::Records;
use crate::text::quoted;

/// The rows of each group, which need not be next to each other in the file.
pub struct Groups {
    /// The rows, group after group in order of first appearance.
    pub order: Vec<u32>,
    /// Group `i` holds `order[starts[i]..starts[i + 1]]`.
    pub starts: Vec<usize>,
}

impl Groups {
    pub fn of(records: &Records) -> Self {
        let group = |row: &u32| records.groups.ids[*row as usize];
        let mut order: Vec<u32> = (0..records.groups.ids.len() as u32).collect();
        order.sort_by_key(group);
        let mut starts = vec![0];
        for rows in order.chunk_by(|a, b| group(a) == group(b)) {
            starts.push(starts[starts.len() - 1] + rows.len());
        }
        Self { order, starts }
    }

    /// The rows of each group.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|ends| &self.order[ends[0]..ends[1]])
    }

    /// The matrix with its rows in the groups' order.
    pub fn arrange(&self, matrix: Matrix<'static>) -> Matrix<'static> {
        if self.order.is_sorted() { matrix } else { matrix.select_rows(&self.order) }
    }

    /// A number for each row, or none at all, in the groups' order.
    pub fn arrange_values(&self, values: &[f64]) -> Vec<f64> {
        self.order.iter().filter_map(|&row| values.get(row as usize).copied()).collect()
    }

    /// The place in each group of its one row of class 1, whose label is `observed`.
    pub fn choices(&self, records: &Records, classes: &[u32], observed: &str) -> Result<Vec<u32>> {
        let choice = |rows: &[u32]| {
            let mut chosen = (0..).zip(rows).filter(|(_, row)| classes[**row as usize] == 1);
            let (row, fault) = match (chosen.next(), chosen.next()) {
                (Some((place, _)), None) => return Ok(place),
                (None, _) => (rows[0], "no row"),
                (_, Some((_, &second))) => (second, "more than one row"),
            };
            let (group, observed) = (quoted(records.groups.of_row(row as usize)), quoted(observed));
            let cause = format!(
                "group {group} has {fault} with the label {observed}; exactly one must be observed"
            );
            Err(records.fault(row as usize, cause))
        };
        self.iter().map(choice).collect()
    }

    /// Each group's weight, on which its rows must agree. Empty if the rows have none.
    pub fn weights(&self, records: &Records) -> Result<Vec<f64>> {
        let weight_of = |row: &u32| records.weights[*row as usize];
        let weight =
            |rows: &[u32]| match rows.iter().find(|row| weight_of(row) != weight_of(&rows[0])) {
                None => Ok(weight_of(&rows[0])),
                Some(&row) => {
                    let group = quoted(records.groups.of_row(row as usize));
                    Err(records
                        .fault(row as usize, format!("the rows of group {group} differ in weight")))
                }
            };
        self.iter().filter(|_| !records.weights.is_empty()).map(weight).collect()
    }
}
