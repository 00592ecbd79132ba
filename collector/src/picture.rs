//! Turns a chart's SVG into a PNG.

use anyhow::{Context, Result};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::fontdb::Database;
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree};

pub fn png(svg: &str) -> Result<Vec<u8>> {
    let font = FontdbResolver::new(|| {
        // Servers and CI images often have no font at all. Theirs serve for letters that ours lacks.
        let mut fonts = Database::new();
        fonts.load_font_data(ttf_inter::REGULAR.to_vec());
        fonts.load_system_fonts();
        fonts
    });
    let resolvers = Resolvers { font: &font, ..Resolvers::default() };
    let tree =
        Tree::from_str(svg, &Options::default(), &resolvers).context("cannot draw the chart")?;
    let size = tree.size().to_int_size();
    let mut pixels = Pixmap::new(size.width(), size.height()).context("the chart is too large")?;
    resvg::render(&tree, Transform::default(), &mut pixels.as_mut());
    Ok(pixels.encode_png()?)
}
