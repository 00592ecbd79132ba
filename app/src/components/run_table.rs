//! The sortable table of runs. Only the rows near the visible ones exist in the page.

use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;
use servescope_results::model::format;
use servescope_results::model::schema::{Better, Kind};
use servescope_results::{Dataset, Field, RowId};
use servescope_views::shared::Shared;
use servescope_views::state::Sort;

use super::column_label;
use super::findings::badge_class;
use crate::session::Session;

/// As in tables.css.
const ROW_HEIGHT: f64 = 36.0;
const VISIBLE_ROWS: usize = 15;
const SPARE_ROWS: usize = 10;
/// A short table is built whole, so that the browser's own search finds everything in it.
const WHOLE_UP_TO: usize = 150;
/// Browsers cap an element's height; past this, a pixel of scrolling passes several rows.
const MAX_HEIGHT: f64 = 8e6;

#[component]
pub fn RunTable(
    /// The keys of the columns to show.
    columns: Memo<Vec<String>>,
) -> AnyView {
    let session = Session::current();
    let rows = sorted_rows(session);
    let scroller = NodeRef::<Div>::new();
    let scroll_top = RwSignal::new(0.0);
    let window = Memo::new(move |_| Window::at(scroll_top.get(), rows.get().len()));
    let built = Memo::new(move |_| window.read().rows.clone());

    let headings = move || {
        let data = session.data.get();
        let heading = |column: String| {
            let class = cell_class(&data.dataset, &column);
            view! { <SortingHeading column class /> }
        };
        columns.get().into_iter().map(heading).collect_view()
    };
    let body = move || {
        let (data, rows, columns) = (session.data.get(), rows.get(), columns.get());
        let line = |position: usize| {
            let row = rows[position];
            view! { <RunRow dataset=&data.dataset columns=&columns row position /> }
        };
        built.get().map(line).collect_view()
    };
    let spacer = move |height: fn(&Window) -> f64| {
        let style = move || format!("height:{}px", height(&window.read()));
        view! { <tr class="spacer" aria-hidden="true" style=style><td></td></tr> }
    };
    let follow_scroll = move |_| {
        scroll_top.set(scroller.get_untracked().map_or(0.0, |area| area.scroll_top().into()))
    };
    view! {
        <div
            class="scroller"
            node_ref=scroller
            tabindex="0"
            role="group"
            aria-label="Runs"
            on:scroll=follow_scroll
        >
            <table class="runs" aria-rowcount=move || rows.get().len() + 1>
                <thead>
                    <tr aria-rowindex="1">
                        <th scope="col"><span class="heading">"Status"</span></th>
                        {headings}
                    </tr>
                </thead>
                <tbody>{spacer(|window| window.above)} {body} {spacer(|window| window.below)}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// All rows are sorted once per choice of order; a change of filter only picks from them.
pub fn sorted_rows(session: Session) -> Memo<Shared<Vec<RowId>>> {
    let sort = session.select(|state| state.sort.clone());
    let order = Memo::new(move |_| {
        let Sort { column, descending } = sort.get()?;
        session.data.get().dataset.sorted_rows(&column, descending).ok().map(Shared::new)
    });
    Memo::new(move |_| {
        let rows = session.rows.get();
        let Some(order) = order.get() else { return rows };
        let mut passes = vec![false; order.len()];
        rows.iter().for_each(|&row| passes[row as usize] = true);
        Shared::new(order.iter().copied().filter(|&row| passes[row as usize]).collect())
    })
}

/// The rows to build, and the blank height on either side of them.
#[derive(Clone, Debug, PartialEq)]
struct Window {
    rows: Range<usize>,
    above: f64,
    below: f64,
}

impl Window {
    fn at(scroll_top: f64, len: usize) -> Self {
        if len <= WHOLE_UP_TO {
            return Self { rows: 0..len, above: 0.0, below: 0.0 };
        }
        let height = (len as f64 * ROW_HEIGHT).min(MAX_HEIGHT);
        let scrollable = height - VISIBLE_ROWS as f64 * ROW_HEIGHT;
        let scroll_top = scroll_top.clamp(0.0, scrollable);
        let top_row = scroll_top / scrollable * (len - VISIBLE_ROWS) as f64;
        let rows = (top_row as usize).saturating_sub(SPARE_ROWS)
            ..len.min(top_row as usize + VISIBLE_ROWS + SPARE_ROWS);
        let above = (scroll_top - (top_row - rows.start as f64) * ROW_HEIGHT).max(0.0);
        Self { above, below: (height - above - rows.len() as f64 * ROW_HEIGHT).max(0.0), rows }
    }
}

fn cell_class(dataset: &Dataset, key: &str) -> &'static str {
    match dataset.column(key).ok().and_then(|column| column.kind()) {
        _ if Field::from_key(key).is_some_and(Field::is_metric) => "figure metric",
        Some(Kind::Integer | Kind::Float) => "figure",
        _ => "",
    }
}

/// A column's heading, which sorts the table by that column when it is pressed.
#[component]
fn SortingHeading(column: String, class: &'static str) -> AnyView {
    let session = Session::current();
    let (field, label, key) = (Field::from_key(&column), column_label(&column), column.clone());
    let descending = session.select(move |state| {
        state.sort.as_ref().filter(|sort| sort.column == column).map(|sort| sort.descending)
    });
    let sort = move |_| {
        let best_first = field.is_some_and(|field| field.better() == Better::Higher);
        let descending = descending.get_untracked().map_or(best_first, |descending| !descending);
        session.update(|state| state.sort = Some(Sort { column: key.clone(), descending }));
    };
    let order = move || {
        descending.get().map(|descending| if descending { "descending" } else { "ascending" })
    };
    view! {
        <th scope="col" class=class aria-sort=order>
            <button title=field.map(|field| field.spec().definition) on:click=sort>
                <span class="heading">{label}</span>
                <span class="unit">{field.map(|field| field.unit().symbol())}</span>
            </button>
        </th>
    }
    .into_any()
}

/// One run. Its `position` in the table counts from 0.
#[component]
fn RunRow<'a>(dataset: &'a Dataset, columns: &'a [String], row: RowId, position: usize) -> AnyView {
    let session = Session::current();
    let cell = |key: &String| {
        let text = match Field::from_key(key) {
            Some(field) => format::cell(dataset.row(row), field),
            None => {
                dataset.column(key).map(|column| column.value(row).to_string()).unwrap_or_default()
            }
        };
        view! { <td class=cell_class(dataset, key)>{text}</td> }
    };
    let is_invalid = !dataset.is_valid(row);
    let findings = dataset.findings(row);
    let class = findings.first().map_or("badge", |finding| badge_class(finding.severity));
    let reasons: Vec<String> = findings.iter().map(|finding| finding.problem.reason()).collect();
    view! {
        <tr class:invalid=is_invalid aria-rowindex=position + 2 on:click=move |_| session.open_run(row)>
            <td>
                <button class=class title=reasons.join(" ")>
                    {dataset.status(row).label()}
                    <span class="visually-hidden">", open the run"</span>
                </button>
            </td>
            {columns.iter().map(cell).collect_view()}
        </tr>
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scrolling_reaches_the_first_and_last_of_a_million_rows() {
        assert_eq!(Window::at(0.0, 1_000_000).rows.start, 0);
        let end = Window::at(MAX_HEIGHT, 1_000_000);
        assert_eq!((end.rows.end, end.below), (1_000_000, 0.0));
        assert!(end.rows.len() < 50);
    }

    #[test]
    fn in_a_shorter_table_rows_keep_their_true_place() {
        let window = Window::at(3600.0, 1000);
        assert!((window.above - window.rows.start as f64 * ROW_HEIGHT).abs() < 1e-6);
        assert!(window.rows.contains(&100));
    }
}
