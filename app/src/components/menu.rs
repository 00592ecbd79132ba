//! A button that opens a panel, which closes on Escape or when attention moves elsewhere.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use crate::browser;
use crate::components::layout::live;

type Content = Arc<dyn Fn() -> AnyView + Send + Sync>;

pub struct Menu {
    label: Content,
    class: Signal<&'static str>,
    is_at_end: bool,
}

impl Menu {
    pub fn new(
        label: impl Fn() -> AnyView + Send + Sync + 'static,
        class: Signal<&'static str>,
    ) -> Self {
        Self { label: Arc::new(label), class, is_at_end: false }
    }

    pub fn quiet(label: impl Fn() -> AnyView + Send + Sync + 'static) -> Self {
        Self::new(label, Signal::stored("button quiet"))
    }

    /// Aligns the panel with the button's right edge.
    #[must_use]
    pub fn at_end(self) -> Self {
        Self { is_at_end: true, ..self }
    }

    /// The panel is built only while it is open.
    pub fn with(self, panel: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
        self.render(Arc::new(panel))
    }

    fn render(self, panel: Content) -> AnyView {
        let Self { label, class, is_at_end } = self;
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
        let open_panel = move || {
            is_open
                .get()
                .then(|| view! { <div class="menu-panel" tabindex="-1">{untrack(&*panel)}</div> })
        };
        view! {
            <div class="menu" class:end=is_at_end node_ref=root on:keydown=close_on_escape>
                <button
                    class=class
                    aria-expanded=move || is_open.get().to_string()
                    on:click=move |_| is_open.update(|is_open| *is_open = !*is_open)
                >
                    {live(move || label())}
                </button>
                {live(open_panel)}
            </div>
        }
        .into_any()
    }
}
