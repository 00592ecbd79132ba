//! The few things that the dashboard asks of the browser directly.

use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{
    Blob, BlobPropertyBag, Element, HtmlAnchorElement, HtmlElement, ResizeObserver, Url,
};

pub fn remove_splash() {
    if let Some(splash) = document().get_element_by_id("splash") {
        splash.remove();
    }
}

/// A crash must not leave stale figures on show as if they answered the last click.
pub fn show_crash(message: &str) {
    if let Some(body) = document().body() {
        body.set_class_name("splash");
        body.set_text_content(Some(&format!(
            "The dashboard stopped because of a fault in it. Reload the page, and please report \
             this: {message}"
        )));
    }
}

/// The part of the address after `#`.
pub fn fragment() -> String {
    window().location().hash().unwrap_or_default().trim_start_matches('#').to_owned()
}

/// Adds an entry to the history, so that Back undoes the change.
pub fn push_fragment(fragment: &str) {
    let url = format!("#{fragment}");
    // A sandboxed frame may refuse; the page then works without its history.
    let _ = window().history().and_then(|h| h.push_state_with_url(&JsValue::NULL, "", Some(&url)));
}

/// Changes the address, and leaves the history as long as it is.
pub fn replace_fragment(fragment: &str) {
    let url = Some(format!("#{fragment}"));
    let _ = window()
        .history()
        .and_then(|h| h.replace_state_with_url(&JsValue::NULL, "", url.as_deref()));
}

/// What this browser has kept for the site. A private window may keep nothing.
pub fn remembered(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

pub fn remember(key: &str, value: &str) {
    window().local_storage().ok().flatten().map(|storage| storage.set_item(key, value));
}

/// Scrolls an element into sight once the page has been drawn anew, unless it is in sight.
pub fn reveal(selector: &'static str) {
    after_paint(move || {
        let height = window().inner_height().ok().and_then(|height| height.as_f64());
        let is_out_of_sight = |element: &Element| {
            let place = element.get_bounding_client_rect();
            place.top() < 0.0 || Some(place.bottom()) > height
        };
        if let Some(element) =
            document().query_selector(selector).ok().flatten().filter(is_out_of_sight)
        {
            element.scroll_into_view();
        }
    });
}

#[wasm_bindgen]
extern "C" {
    /// Defined in `index.html`. Its promise gives the files, and those in any folders among them.
    #[wasm_bindgen(js_name = droppedFiles)]
    pub fn dropped_files(event: &web_sys::DragEvent) -> js_sys::Promise;

    /// Defined in `index.html`.
    #[wasm_bindgen(catch, js_name = fetchBytes)]
    pub async fn fetch_bytes(path: &str, may_have_changed: bool) -> Result<JsValue, JsValue>;
}

/// This page's whole address with another fragment.
pub fn address_with(fragment: &str) -> String {
    let address = window().location().href().unwrap_or_default();
    format!("{}#{fragment}", address.split('#').next().unwrap_or_default())
}

/// Listens until the current component goes away.
pub fn listen(
    target: &web_sys::EventTarget,
    event: &'static str,
    mut handle: impl FnMut(&web_sys::Event) + 'static,
) {
    let callback = Closure::new(move |event: web_sys::Event| handle(&event));
    _ = target.add_event_listener_with_callback(event, callback.as_ref().unchecked_ref());
    StoredValue::new_local(Listener { target: target.clone(), event, callback });
}

/// Listens until it is dropped. Its callback owns the event, because a borrowed one, as in
/// `gloo-events`, needs an instruction that wasm-opt 116 cannot read, and Cargo installs that version.
struct Listener {
    target: web_sys::EventTarget,
    event: &'static str,
    callback: Closure<dyn FnMut(web_sys::Event)>,
}

impl Drop for Listener {
    fn drop(&mut self) {
        let callback = self.callback.as_ref().unchecked_ref();
        _ = self.target.remove_event_listener_with_callback(self.event, callback);
    }
}

/// Whether a media query matches, as it changes.
pub fn media_matches(query: &str) -> Signal<bool> {
    let Ok(Some(list)) = window().match_media(query) else { return Signal::stored(false) };
    let matches = RwSignal::new(list.matches());
    listen(&list.clone(), "change", move |_| matches.set(list.matches()));
    matches.into()
}

/// Calls back whenever an element's size changes, until it is dropped.
pub struct SizeWatch {
    observer: ResizeObserver,
    _callback: Closure<dyn FnMut()>,
}

impl SizeWatch {
    pub fn new(element: &Element, changed: impl FnMut() + 'static) -> Option<Self> {
        let callback = Closure::<dyn FnMut()>::new(changed);
        let observer = ResizeObserver::new(callback.as_ref().unchecked_ref()).ok()?;
        observer.observe(element);
        Some(Self { observer, _callback: callback })
    }
}

impl Drop for SizeWatch {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

pub fn focus(selector_root: &Element, selector: &str) {
    let found = selector_root.query_selector(selector).ok().flatten();
    if let Some(element) = found.and_then(|element| element.dyn_into::<HtmlElement>().ok()) {
        // It fails only for an element that cannot be focused, and then nothing need happen.
        let _ = element.focus();
    }
}

pub fn blob(bytes: &js_sys::Uint8Array) -> Blob {
    Blob::new_with_u8_array_sequence(&js_sys::Array::of1(bytes)).expect("any bytes make a blob")
}

pub fn download(name: &str, media_type: &str, bytes: &[u8]) -> Result<(), JsValue> {
    const TIME_TO_START: std::time::Duration = std::time::Duration::from_secs(60);
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    let parts = js_sys::Array::of1(&js_sys::Uint8Array::from(bytes));
    let url = Url::create_object_url_with_blob(&Blob::new_with_u8_array_sequence_and_options(
        &parts, &options,
    )?)?;
    download_url(name, &url)?;
    set_timeout(move || Url::revoke_object_url(&url).unwrap_or_default(), TIME_TO_START);
    Ok(())
}

pub fn download_url(name: &str, url: &str) -> Result<(), JsValue> {
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(url);
    link.set_download(name);
    link.click();
    Ok(())
}

/// Leaves a mark on the browser's performance timeline, for profilers and the benchmark.
pub fn mark(name: &str) {
    window().performance().map(|performance| performance.mark(name));
}

/// Runs after the next frame, in a task of its own, so that input can come between.
pub fn after_paint(work: impl FnOnce() + 'static) {
    request_animation_frame(|| set_timeout(work, std::time::Duration::ZERO));
}

/// Completes after this many milliseconds.
pub async fn sleep(milliseconds: i32) {
    let timer = js_sys::Promise::new(&mut |done, _| {
        drop(window().set_timeout_with_callback_and_timeout_and_arguments_0(&done, milliseconds))
    });
    // A timer's promise cannot fail.
    let _ = wasm_bindgen_futures::JsFuture::from(timer).await;
}

/// Lets the browser paint and take input before the caller goes on.
pub async fn next_task() {
    // A page in the background gets one timer a second, and has nobody to answer.
    if !document().hidden() {
        sleep(0).await;
    }
}

/// Like [`next_task`], but only if some time has passed since the last such pause.
pub async fn pause_if_due() {
    const MILLISECONDS_OF_WORK: f64 = 15.0;
    if js_sys::Date::now() - LAST_PAUSE.get() > MILLISECONDS_OF_WORK {
        next_task().await;
        LAST_PAUSE.set(js_sys::Date::now());
    }
}

/// As of the last scroll event. Asking the window would force a layout.
pub fn is_scrolled() -> bool {
    IS_SCROLLED.get()
}

pub fn watch_scrolling() {
    listen(&window(), "scroll", |_| IS_SCROLLED.set(window().scroll_y().is_ok_and(|y| y > 0.0)));
}

thread_local! {
    static IS_SCROLLED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
    static LAST_PAUSE: std::cell::Cell<f64> = const { std::cell::Cell::new(0.0) };
}

/// Opens the dialog for printing. A browser that has none does nothing.
pub fn print() {
    let _ = window().print();
}
