//! Pictures that no server has seen before, so that no cache of encoded images can answer them.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use servescope_results::model::format;

const LONGEST_SIDE: u32 = 8192;
/// A picture is squares of one colour each. Pure noise would make a file ten times a photograph's
/// size, and measure the network.
const SQUARE_SIDE: usize = 16;

/// The pictures that go with the first question of each conversation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Images {
    pub count: u32,
    pub size: ImageSize,
}

/// A width and a height in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageSize(u32, u32);

impl ImageSize {
    pub const USUAL: Self = Self(512, 512);

    /// Returns a new picture as a `data:` address.
    pub fn draw(self, random: &mut Rng) -> String {
        let Self(width, height) = self;
        let mut pixels = Vec::with_capacity((width * height * 3) as usize);
        let mut line = vec![0; width as usize * 3];
        for y in 0..height as usize {
            for square in line.chunks_mut(SQUARE_SIDE * 3).filter(|_| y % SQUARE_SIDE == 0) {
                let colour = [random.u8(..), random.u8(..), random.u8(..)];
                square.as_chunks_mut().0.fill(colour);
            }
            pixels.extend_from_slice(&line);
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fastest);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&pixels))
            .expect("the pixels fill the picture");
        data_url("image/png", &file)
    }
}

pub fn data_url(media_type: &str, file: &[u8]) -> String {
    format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(file))
}

impl FromStr for ImageSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |text: &str| text.trim().parse().ok().filter(|n| (1..=LONGEST_SIDE).contains(n));
        let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
        let size = side(width).zip(side(height)).map(|(width, height)| Self(width, height));
        size.ok_or_else(|| {
            format!("write a width and a height of up to {LONGEST_SIDE}, such as 1024x768")
        })
    }
}

/// It is part of a workload's name, by which stored results are matched.
impl fmt::Display for Images {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ImageSize(width, height) = self.size;
        write!(f, "{} of {width}x{height}", format::counted(self.count as usize, "image"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_has_its_size_and_differs_from_the_last() {
        let (size, mut random): (ImageSize, _) = ("100x37".parse().unwrap(), Rng::with_seed(1));
        let [first, second] = [(); 2].map(|()| size.draw(&mut random));
        assert_ne!(first, second);
        let file = BASE64_STANDARD.decode(first.strip_prefix("data:image/png;base64,").unwrap());
        let mut reader =
            png::Decoder::new(std::io::Cursor::new(file.unwrap())).read_info().unwrap();
        let frame = reader.next_frame(&mut vec![0; 100 * 37 * 3]).unwrap();
        assert_eq!((frame.width, frame.height), (100, 37));
        assert!("0x5".parse::<ImageSize>().is_err());
    }
}
