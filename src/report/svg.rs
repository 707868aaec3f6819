//! Charts with axes, drawn by `plotters`.

use plotters::prelude::*;

use crate::text::{figure, shown};

pub(super) type Colour = RGBColor;
pub(super) type Point = (f64, f64);

pub(super) const RED: Colour = RGBColor(214, 39, 40);
pub(super) const BLUE: Colour = RGBColor(31, 119, 180);
pub(super) const GREY: Colour = RGBColor(150, 150, 150);

/// Ten colours that are easy to tell apart. More classes reuse them, darker.
pub(super) fn class_colour(class: usize) -> Colour {
    const COLOURS: [u32; 10] = [
        0x1f77b4, 0xff7f0e, 0x2ca02c, 0xd62728, 0x9467bd, 0x8c564b, 0xe377c2, 0x6b6b6b, 0xbcbd22,
        0x17becf,
    ];
    let [_, red, green, blue] = COLOURS[class % 10].to_be_bytes();
    blend(RGBColor(red, green, blue), BLACK, (class / 10 % 3) as f64 * 0.3)
}

pub(super) fn blend(from: Colour, to: Colour, share: f64) -> Colour {
    let mix =
        |a: u8, b: u8| (f64::from(a) + (f64::from(b) - f64::from(a)) * share.clamp(0.0, 1.0)) as u8;
    RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
}

/// Blue at -1, white at 0 and red at 1.
pub(super) fn signed_colour(value: f64) -> Colour {
    blend(WHITE, if value < 0.0 { BLUE } else { RED }, value.abs())
}

pub(super) fn pale(colour: Colour) -> Colour {
    blend(colour, WHITE, 0.78)
}

pub(super) fn css(RGBColor(red, green, blue): Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The range of the finite `values`, never empty, and never so wide that ticks overflow.
pub(super) fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let finite = values.filter(|value| value.is_finite()).map(|value| value.clamp(-1e150, 1e150));
    match finite
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), v| (low.min(v), high.max(v)))
    {
        (low, high) if low > high => (0.0, 1.0),
        (low, high) if high - low <= 1e-9 * high.abs().max(1e-100) => {
            (low, high + (0.1 * high.abs()).max(1e-3))
        }
        range => range,
    }
}

/// [`range`], with a margin so that no dot sits on the frame.
pub(super) fn padded_range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (low, high) = range(values);
    (low - 0.06 * (high - low), high + 0.06 * (high - low))
}

pub(super) struct Plot<'a> {
    pub(super) title: String,
    /// Each axis's label and range.
    axes: [(&'a str, (f64, f64)); 2],
    /// Drawn first, between two corners.
    pub(super) areas: Vec<([Point; 2], Colour)>,
    /// A line with a name is in the legend.
    pub(super) lines: Vec<(Option<&'a str>, Colour, Vec<Point>)>,
    pub(super) dots: Vec<(Point, Colour)>,
}

impl<'a> Plot<'a> {
    pub(super) fn new(x: (&'a str, (f64, f64)), y: (&'a str, (f64, f64))) -> Self {
        Self {
            title: String::new(),
            axes: [x, y],
            areas: Vec::new(),
            lines: Vec::new(),
            dots: Vec::new(),
        }
    }

    pub(super) fn to_svg(&self) -> String {
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, (500, 360)).into_drawing_area())
            .expect("drawing into a string cannot fail");
        svg
    }

    fn draw(
        &self,
        area: DrawingArea<SVGBackend<'_>, plotters::coord::Shift>,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let [(x_label, (left, right)), (y_label, (bottom, top))] = self.axes;
        let font = |size: u32| ("sans-serif", size);
        area.fill(&WHITE)?;
        let mut builder = ChartBuilder::on(&area);
        if !self.title.is_empty() {
            builder.caption(shown(&self.title, 60), font(20));
        }
        builder.margin(8).margin_right(20).x_label_area_size(46).y_label_area_size(72);
        let mut chart = builder.build_cartesian_2d(left..right, bottom..top)?;
        chart.draw_series(
            self.areas.iter().map(|&(corners, colour)| Rectangle::new(corners, colour.filled())),
        )?;
        (chart.configure_mesh())
            .x_desc(shown(x_label, 50))
            .y_desc(shown(y_label, 36))
            .x_labels(7)
            .y_labels(7)
            .x_label_formatter(&|&x| tick(x, right - left))
            .y_label_formatter(&|&y| tick(y, top - bottom))
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(font(17))
            .axis_desc_style(font(18))
            .draw()?;
        let radius = if self.dots.len() > 300 { 2 } else { 4 };
        chart.draw_series(
            self.dots
                .iter()
                .map(|&(point, colour)| Circle::new(point, radius, colour.mix(0.8).filled())),
        )?;
        for (name, colour, points) in &self.lines {
            let style = colour.stroke_width(2);
            let line = chart.draw_series(LineSeries::new(points.iter().copied(), style))?;
            if let Some(name) = name {
                line.label(*name)
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
            }
        }
        if self.lines.iter().any(|(name, ..)| name.is_some()) {
            let mut legend = chart.configure_series_labels();
            legend
                .position(SeriesLabelPosition::UpperRight)
                .background_style(WHITE.mix(0.8))
                .label_font(font(17))
                .draw()?;
        }
        Ok(area.present()?)
    }
}

/// A tick's label, without the rounding noise that stands for 0.
fn tick(value: f64, span: f64) -> String {
    match value.abs() {
        size if size < span * 1e-9 => "0".into(),
        size if size >= 1e6 && size < span * 100.0 => format!("{value:.1e}"),
        _ => figure(value),
    }
}
