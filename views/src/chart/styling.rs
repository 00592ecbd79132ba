//! Keeps the lines of one chart apart.

use servescope_results::model::table::group_by;

use super::model::Chart;
use crate::palette::{COLOURS, STYLES, Style};

impl Chart {
    /// A line keeps its usual style, unless an earlier entry of the legend has that colour. It then
    /// gets a colour that none has, or with more entries than colours, a marker of its own.
    #[must_use]
    pub fn with_distinct_styles(mut self) -> Self {
        let listed = (0..self.series.len()).filter(|&at| !self.series[at].is_spare);
        let entries = group_by(listed, |&at| self.series[at].key.clone());
        let (mut taken, mut clashing) = (Vec::<Style>::new(), Vec::new());
        for places in entries {
            let style = self.series[places[0]].style;
            match taken.iter().any(|other| other.colour() == style.colour()) {
                true => clashing.push((places, style)),
                false => taken.push(style),
            }
        }
        for (places, usual) in clashing {
            let likeness = |style: &Style| {
                let same_colour = || taken.iter().filter(|other| other.colour() == style.colour());
                let is_twin = same_colour().any(|other| other.marker() == style.marker());
                (is_twin, same_colour().count(), *style != usual)
            };
            let candidates =
                [usual].into_iter().chain((COLOURS..COLOURS + STYLES).map(Style::numbered));
            let style = candidates.min_by_key(likeness).unwrap_or(usual);
            places.into_iter().for_each(|at| self.series[at].style = style);
            taken.push(style);
        }
        self
    }

    /// The style of the line with this key, if it is on show.
    pub fn style_of(&self, key: &str) -> Option<Style> {
        self.shown().find(|series| series.key == key).map(|series| series.style)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chart::Series;

    fn styles_of(numbers: &[usize]) -> Vec<Style> {
        let line = |(at, &number): (usize, &usize)| {
            Series::line(&at.to_string(), "", Style::numbered(number), Vec::new())
        };
        let series = numbers.iter().enumerate().map(line).collect();
        let chart = Chart { series, ..Chart::default() }.with_distinct_styles();
        chart.series.iter().map(|series| series.style).collect()
    }

    #[test]
    fn only_the_later_of_two_lines_of_one_colour_changes() {
        let styles = styles_of(&[3, 3 + STYLES, 0, 3 + COLOURS]);
        assert_eq!([styles[0], styles[2]], [3, 0].map(Style::numbered));
        assert_eq!(Vec::from_iter(styles.iter().map(|style| style.colour())), [3, 1, 0, 2]);
    }

    #[test]
    fn with_more_lines_than_colours_none_share_both_colour_and_marker() {
        let styles = styles_of(&[5; STYLES]);
        for (at, style) in styles.iter().enumerate() {
            let is_twin =
                |it: &Style| (it.colour(), it.marker()) == (style.colour(), style.marker());
            assert!(!styles[..at].iter().any(is_twin), "line {at}");
        }
    }
}
