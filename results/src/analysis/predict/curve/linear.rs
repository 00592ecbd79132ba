//! Solves the small symmetric systems of a fit. A linear algebra crate would cost the dashboard
//! more of its download than the whole model does.

/// The Cholesky factor of a symmetric, positive definite matrix.
#[derive(Clone, Debug)]
pub struct Factor {
    size: usize,
    /// By rows. Only the lower triangle is used.
    cells: Vec<f64>,
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Factor {
    /// `cell` is asked for the lower triangle only.
    pub fn of(size: usize, cell: &dyn Fn(usize, usize) -> f64) -> Self {
        let mut cells = vec![0.0; size * size];
        for row in 0..size {
            for column in 0..=row {
                let known = dot(&cells[row * size..][..column], &cells[column * size..][..column]);
                let rest = cell(row, column) - known;
                cells[row * size + column] = if row == column {
                    // Rounding may leave a pivot just below zero.
                    rest.max(1e-12).sqrt()
                } else {
                    rest / cells[column * size + column]
                };
            }
        }
        Self { size, cells }
    }

    fn substitute_forwards(&self, vector: &mut [f64]) {
        for row in 0..self.size {
            let cells = &self.cells[row * self.size..];
            vector[row] = (vector[row] - dot(&cells[..row], vector)) / cells[row];
        }
    }

    /// Returns the inverse of the matrix times `vector`.
    pub fn solve(&self, mut vector: Vec<f64>) -> Vec<f64> {
        self.substitute_forwards(&mut vector);
        for row in (0..self.size).rev() {
            let cells = &self.cells[row * self.size..];
            vector[row] /= cells[row];
            for column in 0..row {
                vector[column] -= cells[column] * vector[row];
            }
        }
        vector
    }

    /// Returns `vector` times the inverse of the matrix times `vector`.
    pub fn inverse_square(&self, mut vector: Vec<f64>) -> f64 {
        self.substitute_forwards(&mut vector);
        dot(&vector, &vector)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_solves_a_system_that_can_be_checked_by_hand() {
        let matrix = [[4.0, 2.0, 0.0], [2.0, 5.0, 2.0], [0.0, 2.0, 10.0]];
        let factor = Factor::of(3, &|row, column| matrix[row][column]);
        assert_eq!(factor.solve(vec![8.0, 18.0, 34.0]), [1.0, 2.0, 3.0]);
        assert_eq!(factor.inverse_square(vec![8.0, 18.0, 34.0]), 8.0 + 36.0 + 102.0);
    }
}
