//! A condition on a column other than equality, such as `concurrency>=64` or `version!=nightly`.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::filter::FilterError;
use super::{Dataset, versions};
use crate::model::format;
use crate::model::period::Period;
use crate::model::schema::{Field, Kind, Unit};
use crate::model::table::{Column, RowId};

/// The text columns whose values have an order.
const VERSIONS: [Field; 3] = [Field::Version, Field::BackendVersion, Field::GpuDriver];

/// How a row's value must relate to the one that is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// `!=`. It is the only relation that a missing value can meet.
    Not,
    /// `<=`
    AtMost,
    /// `>=`
    AtLeast,
    /// `<`
    Below,
    /// `>`
    Above,
}

impl Relation {
    /// Those of two characters come first, so that `<=` is not read as `<`.
    pub(super) const ALL: [Self; 5] =
        [Self::Not, Self::AtMost, Self::AtLeast, Self::Below, Self::Above];

    /// Returns the relation as it is written.
    pub fn symbol(self) -> &'static str {
        ["!=", "<=", ">=", "<", ">"][self as usize]
    }

    fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Not => order.is_ne(),
            Self::AtMost => order.is_le(),
            Self::AtLeast => order.is_ge(),
            Self::Below => order.is_lt(),
            Self::Above => order.is_gt(),
        }
    }
}

/// A column, a relation and a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition {
    /// The column's key.
    pub column: String,
    /// How its values must relate to `value`.
    pub relation: Relation,
    /// The value as it was written.
    pub value: String,
}

/// The error for text that is no [`Condition`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("write a column, then =, !=, <, <=, > or >=, then a value. In a shell, put it in quotes")]
pub struct BadCondition;

impl FromStr for Condition {
    type Err = BadCondition;

    fn from_str(text: &str) -> Result<Self, BadCondition> {
        let with_relation = |at: usize| {
            let (column, rest) = text.split_at(at);
            Relation::ALL.into_iter().find_map(|relation| {
                let value = rest.strip_prefix(relation.symbol())?.trim().to_owned();
                Some(Self { column: column.trim().to_owned(), relation, value })
            })
        };
        // What follows an equals sign is a value, whatever it holds.
        let before_value = text.char_indices().take_while(|&(_, character)| character != '=');
        let condition = before_value.map(|(at, _)| at).find_map(with_relation);
        condition.filter(|condition| !condition.column.is_empty()).ok_or(BadCondition)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.column, self.relation.symbol(), self.value)
    }
}

/// Says where a row's value lies relative to a condition's.
type Order<'a> = Box<dyn Fn(RowId) -> Option<Ordering> + 'a>;

impl Condition {
    /// Keeps those of `rows` whose value lies on the right side of this one's.
    pub(super) fn retain_ordered(
        &self,
        dataset: &Dataset,
        rows: &mut Vec<RowId>,
    ) -> Result<(), FilterError> {
        let order = self.order(dataset)?;
        rows.retain(|&row| order(row).is_some_and(|order| self.relation.accepts(order)));
        Ok(())
    }

    fn order<'a>(&self, dataset: &'a Dataset) -> Result<Order<'a>, FilterError> {
        let (column, field) = (dataset.column(&self.column)?, Field::from_key(&self.column));
        let refusal = |remedy: String| FilterError::Condition {
            condition: self.to_string(),
            column: self.column.clone(),
            remedy,
        };
        let unreadable = |wanted: &str| refusal(format!("{:?} is not {wanted}", self.value));
        match field.map(Field::kind).or(column.kind()) {
            Some(Kind::Time) => {
                let period = Period::parse(&self.value)
                    .ok_or_else(|| unreadable("a day such as 2026-03-01, or a time"))?;
                let place = move |time: i64| {
                    time.cmp(&time.clamp(period.first, period.last.max(period.first)))
                };
                Ok(Box::new(move |row| column.time(row).map(place)))
            }
            Some(Kind::Integer | Kind::Float) => {
                let unit = field.map(Field::unit).filter(|&unit| unit != Unit::None);
                let wanted = unit.map_or("a number".to_owned(), |unit| {
                    format!("a number of {}, without its unit", unit.symbol())
                });
                let bound = format::parse_amount(&self.value).ok_or_else(|| unreadable(&wanted))?;
                Ok(Box::new(move |row| column.number(row)?.partial_cmp(&bound)))
            }
            _ if field.is_some_and(|field| VERSIONS.contains(&field)) => {
                versions::order(&self.value, &self.value)
                    .ok_or_else(|| unreadable("a version number such as 0.24"))?;
                let Column::Text(labels) = column else { return Ok(Box::new(|_| None)) };
                let orders = Vec::from_iter(
                    labels.names().iter().map(|label| versions::order(label, &self.value)),
                );
                Ok(Box::new(move |row| orders[labels.code(row) as usize]))
            }
            _ => Err(refusal(
                "only numbers, times and versions have an order. Use = or !=".to_owned(),
            )),
        }
    }
}
