//! The price of each accelerator.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::plan::Requirements;
use servescope_results::dataset::config::Price;

use super::{InputLine, NumberField, Remark};
use crate::session::Session;

/// A line for each accelerator among the filtered rows.
#[component]
pub fn PriceLines() -> AnyView {
    let session = Session::current();
    let accelerators = move || {
        let ranks = session.data.get().dataset.ranks_of(Field::Accelerator);
        let present =
            ranks.counted(&session.rows.get()).into_iter().filter(|(name, _)| !name.is_empty());
        present.map(|(name, _)| name.to_owned()).collect::<Vec<_>>()
    };
    view! { <For each=accelerators key=Clone::clone let:accelerator><PriceLine accelerator /></For> }.into_any()
}

#[component]
fn PriceLine(accelerator: String) -> AnyView {
    let session = Session::current();
    let label = format!("Price of {accelerator}");
    let name = StoredValue::new(accelerator.clone());
    let price_among = move |prices| {
        let requirements = Requirements { prices, ..Requirements::default() };
        requirements
            .price(&session.data.get().dataset, &name.read_value())
            .map(Price::usd_per_gpu_hour)
    };
    let value = session.select(move |state| {
        price_among(state.prices.clone()).map(|usd| usd.to_string()).unwrap_or_default()
    });
    let on_enter = move |typed: String| -> Result<(), &'static str> {
        let parsed = (!typed.is_empty()).then(|| typed.parse::<Price>());
        let price = parsed.transpose().map_err(|_| "Write a price such as 5.20.")?;
        session.update(|state| {
            state.prices.retain(|priced, _| !priced.eq_ignore_ascii_case(&name.read_value()));
            state.prices.extend(price.map(|price| (name.get_value(), price)));
        });
        Ok(())
    };
    let configured = move || {
        let text = format!(
            "An empty box goes back to the site's price of {}.",
            price_among(Default::default())?
        );
        Some(view! { <Remark text /> })
    };
    view! {
        <div>
            <InputLine name=accelerator unit="$/h"><NumberField label placeholder="none" value on_enter /></InputLine>
            {configured}
        </div>
    }
    .into_any()
}
