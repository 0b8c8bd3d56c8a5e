//! Line charts as SVG.

use std::fmt::Write;

pub const WIDTH: usize = 440;
pub const HEIGHT: usize = 400;
/// The plotting area's left edge, top edge, width and height; the legend goes below it.
const AREA: [f64; 4] = [60.0, 30.0, 360.0, 220.0];
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555"];

/// A named line.
pub struct Series {
    pub name: String,
    pub points: Vec<[f64; 2]>,
}

/// `text` as the content of an HTML or SVG element.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// An `svg` element, `left` units into its parent, whose axes fit the lines.
pub fn chart(title: &str, [x_name, y_name]: [&str; 2], lines: &[Series], left: usize) -> String {
    let [x_range, y_range] = [0, 1].map(|axis| {
        let values = || lines.iter().flat_map(|line| &line.points).map(|point| point[axis]);
        let (low, high) =
            (values().reduce(f64::min).unwrap_or(0.0), values().reduce(f64::max).unwrap_or(1.0));
        (low, (high - low).max(1e-3))
    });
    let [x0, y0, width, height] = AREA;
    let (bottom, middle) = (y0 + height, x0 + width / 2.0);
    let mut svg = format!(
        "<svg x='{left}' width='{WIDTH}' height='{HEIGHT}' font-family='sans-serif' font-size='12'>\
         <rect width='100%' height='100%' fill='white'/>\
         <g text-anchor='middle'><text x='{middle}' y='18' font-weight='bold'>{}</text><text x='{middle}' y='{}'>{x_name}</text>\
         <text transform='translate(12 {}) rotate(-90)'>{y_name}</text></g>",
        escaped(title),
        bottom + 32.0,
        y0 + height / 2.0,
    );
    let label = |(low, span): (f64, f64), share: f64| {
        format!("{:.*}", if span < 1.0 { 3 } else { 1 }, low + share * span)
    };
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let (x, y) = (x0 + share * width, bottom - share * height);
        let _ = write!(
            svg,
            "<path d='M{x0} {y}h{width}M{x} {y0}v{height}' stroke='#ddd'/>\
             <text x='{x}' y='{}' text-anchor='middle'>{}</text><text x='{}' y='{}' text-anchor='end'>{}</text>",
            bottom + 16.0,
            label(x_range, share),
            x0 - 6.0,
            y + 4.0,
            label(y_range, share),
        );
    }
    for (index, (line, colour)) in lines.iter().zip(COLOURS.iter().cycle()).enumerate() {
        let place = |&[x, y]: &[f64; 2]| {
            format!(
                "{:.1},{:.1} ",
                x0 + (x - x_range.0) / x_range.1 * width,
                bottom - (y - y_range.0) / y_range.1 * height
            )
        };
        // The first point comes twice, so that a line of one point shows as a dot.
        let points: String =
            line.points.first().into_iter().chain(&line.points).map(place).collect();
        let _ = write!(
            svg,
            "<polyline points='{points}' fill='none' stroke='{colour}' stroke-width='2.5' stroke-linecap='round'/>\
             <text x='{x0}' y='{}' fill='{colour}'>{}</text>",
            bottom + 50.0 + 14.0 * index as f64,
            escaped(&line.name),
        );
    }
    svg + "</svg>\n"
}
