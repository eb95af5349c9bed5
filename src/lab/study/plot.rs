//! Drawing panels of bars and curves as one SVG.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::{Axis, Scale, tick_label};
use super::spread::Spread;

const WIDTH: i32 = 960;
const MARGIN: i32 = 16;
const LINE: i32 = 20;
const BAR_PITCH: i32 = 24;
const CURVES_HEIGHT: i32 = 300;
/// A panel's title and legend above it, and its axis below.
const HEADER: i32 = 52;
const FOOTER: i32 = 48;
/// An SVG's font is the viewer's choice, so the room for text is reckoned from a wide one.
const CHARACTER_WIDTH: i32 = 7;
const KEY: &str = "Marks are medians. Thick whiskers span the middle half of the runs, and thin ones all of them.";

/// Okabe and Ito's colours, which colour-blind eyes tell apart.
const COLORS: [RGBColor; 5] = [
    RGBColor(86, 180, 233),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(170, 170, 170),
];
const INK: RGBColor = RGBColor(34, 34, 34);
const GRID: RGBColor = RGBColor(228, 228, 228);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

pub(super) struct Panel {
    pub title: String,
    /// What each colour stands for.
    pub legend: Vec<&'static str>,
    /// The label, with its unit, and the scale of the horizontal axis.
    pub x: (&'static str, Scale),
    pub marks: Marks,
}

pub(super) enum Marks {
    /// On a logarithmic axis they are dots, as a bar would have no start.
    Bars(Vec<Bar>),
    /// The vertical axis, and the points of a curve for each colour.
    Curves((&'static str, Scale), Vec<Vec<(f64, Spread)>>),
}

pub(super) struct Bar {
    pub label: String,
    pub value: Spread,
    /// The share of the bar that each colour takes.
    pub parts: Vec<f64>,
    /// Goes to its right.
    pub remark: String,
}

impl Bar {
    pub fn new(label: impl Into<String>, value: Spread, color: usize, remark: String) -> Self {
        Self { label: label.into(), value, parts: (0..=color).map(|part| f64::from(part == color)).collect(), remark }
    }
}

impl Panel {
    /// Nothing, if there is nothing to show.
    fn height(&self) -> i32 {
        match &self.marks {
            Marks::Bars(bars) if !bars.is_empty() => HEADER + BAR_PITCH * bars.len() as i32 + FOOTER,
            Marks::Curves(_, curves) if curves.iter().any(|curve| !curve.is_empty()) => CURVES_HEIGHT,
            _ => 0,
        }
    }

    fn draw(&self, area: &Area) -> Drawn {
        let title = shortened(&self.title, area.dim_in_pixel().0 as i32 - 2 * MARGIN, CHARACTER_WIDTH + 1);
        area.draw_text(&title, &heading(16), (MARGIN, 10))?;
        let mut x = MARGIN;
        for (name, color) in self.legend.iter().zip(COLORS) {
            area.draw(&Rectangle::new([(x, 32), (x + 11, 43)], color.filled()))?;
            area.draw_text(name, &text(HPos::Left), (x + 16, 38))?;
            x += 30 + text_width([*name]);
        }
        match &self.marks {
            Marks::Bars(bars) => self.draw_bars(area, bars),
            Marks::Curves(y, curves) => self.draw_curves(area, *y, curves),
        }
    }

    fn chart<'a, 'b>(
        &self,
        area: &'a Area<'b>,
        axes: [Axis; 2],
        y_label: &str,
        room: [i32; 2],
    ) -> Drawn<Chart<'a, 'b>> {
        let ([x, y], [left, right]) = (axes, room);
        let mut builder = ChartBuilder::on(area);
        builder.margin_top(HEADER).margin_left(MARGIN).margin_right(MARGIN + right).margin_bottom(4);
        let mut chart = builder.x_label_area_size(FOOTER - 4).y_label_area_size(left).build_cartesian_2d(x, y)?;
        let mut mesh = chart.configure_mesh();
        mesh.bold_line_style(GRID).axis_style(INK).label_style(font(15)).axis_desc_style(font(15));
        mesh.x_label_formatter(&tick_label).y_label_formatter(&tick_label).x_desc(self.x.0).y_desc(y_label).draw()?;
        Ok(chart)
    }

    fn draw_bars(&self, area: &Area, bars: &[Bar]) -> Drawn {
        let x = Axis::around(self.x.1, bars.iter().flat_map(|bar| [bar.value.min, bar.value.max]));
        let (start, end) = (x.range().start, x.range().end);
        let left = text_width(bars.iter().map(|bar| bar.label.as_str())) + 8;
        let right = text_width(bars.iter().map(|bar| bar.remark.as_str())) + 8;
        let chart = self.chart(area, [x, Axis::for_bars(bars.len())], "", [left, right])?;
        for (place, Bar { label, value, parts, remark }) in bars.iter().enumerate() {
            let at = |x: f64| pixel(area, &chart, (x, -(place as f64)));
            let (y, whole, mut from) = (at(start).1, parts.iter().sum::<f64>(), 0.0);
            for (part, color) in parts.iter().zip(COLORS).filter(|(part, _)| **part > 0.0) {
                let to = from + value.median * part / whole;
                match self.x.1 {
                    Scale::Log => area.draw(&Circle::new(at(value.median), 7, color.filled()))?,
                    _ => {
                        area.draw(&Rectangle::new([(at(from).0 + 1, y - 8), (at(to).0 + 1, y + 8)], color.filled()))?
                    }
                }
                from = to;
            }
            draw_whiskers(area, *value, at)?;
            area.draw_text(label, &text(HPos::Right), (at(start).0 - 8, y))?;
            area.draw_text(remark, &text(HPos::Left), (at(end).0 + 8, y))?;
        }
        Ok(())
    }

    fn draw_curves(&self, area: &Area, (y_label, scale): (&str, Scale), curves: &[Vec<(f64, Spread)>]) -> Drawn {
        let points = || curves.iter().flatten();
        let x = Axis::around(self.x.1, points().map(|point| point.0));
        let y = Axis::around(scale, points().flat_map(|point| [point.1.min, point.1.max]));
        let chart = self.chart(area, [x, y], y_label, [62, 8])?;
        for (curve, color) in curves.iter().zip(COLORS) {
            let medians: Vec<_> = curve.iter().map(|&(x, y)| pixel(area, &chart, (x, y.median))).collect();
            area.draw(&PathElement::new(medians.clone(), color.stroke_width(2)))?;
            for (&(x, value), median) in curve.iter().zip(medians) {
                area.draw(&Circle::new(median, 4, color.filled()))?;
                draw_whiskers(area, value, |y| pixel(area, &chart, (x, y)))?;
            }
        }
        Ok(())
    }
}

pub(super) fn svg(title: &str, subtitles: &[String], panels: &[Vec<Panel>]) -> Result<String, String> {
    let line_height = |line: &Vec<Panel>| line.iter().map(Panel::height).max().unwrap_or(0);
    let top = 2 * LINE + LINE * subtitles.len() as i32;
    let bottom = top + panels.iter().map(line_height).sum::<i32>();
    let draw = |page: Area| {
        page.fill(&WHITE)?;
        page.draw_text(title, &heading(20), (MARGIN, 14))?;
        for (y, subtitle) in (2..).map(|line| line * LINE + 6).zip(subtitles) {
            page.draw_text(&shortened(subtitle, WIDTH - 2 * MARGIN, CHARACTER_WIDTH), &text(HPos::Left), (MARGIN, y))?;
        }
        let mut y = top;
        for line in panels {
            let width = WIDTH / line.len().max(1) as i32;
            for (column, panel) in (0..).zip(line).filter(|(_, panel)| panel.height() > 0) {
                panel.draw(&page.clone().shrink((column * width, y), (width, panel.height())))?;
            }
            y += line_height(line);
        }
        page.draw_text(KEY, &text(HPos::Left), (MARGIN, bottom + 14))?;
        page.present()
    };
    let mut svg = String::new();
    draw(SVGBackend::with_string(&mut svg, (WIDTH as u32, (bottom + 32) as u32)).into_drawing_area())
        .map_err(|error| error.to_string())?;
    Ok(svg)
}

fn draw_whiskers(area: &Area, value: Spread, at: impl Fn(f64) -> (i32, i32)) -> Drawn {
    area.draw(&PathElement::new([at(value.min), at(value.max)], INK.stroke_width(1)))?;
    area.draw(&PathElement::new([at(value.q1), at(value.q3)], INK.stroke_width(3)))
}

/// Where a point of the chart lies in its panel.
fn pixel(area: &Area, chart: &Chart, point: (f64, f64)) -> (i32, i32) {
    let ((x, y), (left, top)) = (chart.backend_coord(&point), area.get_base_pixel());
    (x - left, y - top)
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

fn heading(size: u32) -> TextStyle<'static> {
    ("sans-serif", size, FontStyle::Bold).into_font().color(&INK)
}

fn text(anchor: HPos) -> TextStyle<'static> {
    font(15).pos(Pos::new(anchor, VPos::Center))
}

fn text_width<'a>(lines: impl IntoIterator<Item = &'a str>) -> i32 {
    CHARACTER_WIDTH * lines.into_iter().map(|line| line.chars().count()).max().unwrap_or(0) as i32
}

fn shortened(line: &str, room: i32, character_width: i32) -> String {
    match line.char_indices().nth((room / character_width) as usize) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.into(),
    }
}
