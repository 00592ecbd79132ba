//! A button that opens a panel, which closes on Escape or when attention moves elsewhere.

use leptos::html::Div;
use leptos::prelude::*;
use leptos::text_prop::TextProp;
use wasm_bindgen::JsCast;

use crate::browser;

#[component]
pub fn Menu(
    /// The button's content.
    #[prop(into)]
    label: ViewFn,
    #[prop(into, default = "button quiet".into())] button_class: TextProp,
    /// Aligns the panel with the button's right edge.
    #[prop(optional)]
    at_end: bool,
    /// The panel's content, which is built only while the panel is open.
    children: ChildrenFn,
) -> AnyView {
    let is_open = RwSignal::new(false);
    let root = NodeRef::<Div>::new();
    let close_if_outside = move |event: &web_sys::Event| {
        let target = event.target().and_then(|target| target.dyn_into::<web_sys::Node>().ok());
        let is_inside = root.get_untracked().is_some_and(|root| root.contains(target.as_ref()));
        if is_open.get_untracked() && !is_inside {
            is_open.set(false);
        }
    };
    browser::listen(&document(), "pointerdown", close_if_outside);
    browser::listen(&document(), "focusin", close_if_outside);
    let close_on_escape = move |event: leptos::ev::KeyboardEvent| {
        if let Some(root) = root.get_untracked().filter(|_| event.key() == "Escape") {
            is_open.set(false);
            browser::focus(&root, "button");
        }
    };
    // Focusable, or a click on a label would move the focus outside and close the panel.
    let panel = move || view! { <div class="menu-panel" tabindex="-1">{untrack(&*children)}</div> };
    view! {
        <div class="menu" class:end=at_end node_ref=root on:keydown=close_on_escape>
            <button
                class=move || button_class.get().to_string()
                aria-expanded=move || is_open.get().to_string()
                on:click=move |_| is_open.update(|is_open| *is_open = !*is_open)
            >
                {move || label.run()}
            </button>
            {move || is_open.get().then(&panel)}
        </div>
    }
    .into_any()
}
