//! Curves over the course of a run, as SVG.

use std::fmt::{self, Display, Formatter};

use quick_xml::escape::escape;

/// The edges of the plot within a picture of 340 by 230.
const LEFT: f64 = 48.0;
const RIGHT: f64 = 326.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 190.0;
/// More points than this are drawn as a line alone.
const MAX_DOTS: usize = 40;

#[derive(Clone, Copy)]
pub enum Scale {
    /// From 0.
    Linear,
    /// From 1.
    Logarithmic,
}

pub struct Chart {
    pub title: &'static str,
    /// What the horizontal axis counts, such as "epoch".
    pub axis: &'static str,
    pub scale: Scale,
    pub curves: Vec<Curve>,
    /// The place on that axis to mark.
    pub best: Option<f64>,
}

pub struct Curve {
    pub name: String,
    /// In the style sheet.
    pub class: String,
    pub points: Vec<[f64; 2]>,
}

impl Scale {
    /// Round values at even distances, the last of which is at least `highest`.
    fn ticks(self, highest: f64) -> Vec<f64> {
        let highest = highest.clamp(0.01, 1e12);
        match self {
            Self::Linear => {
                let unit = 10f64.powf((highest / 5.0).log10().floor());
                let step = [1.0, 2.0, 5.0]
                    .map(|factor| factor * unit)
                    .into_iter()
                    .find(|step| 5.0 * step >= highest)
                    .unwrap_or(10.0 * unit);
                (0..=(highest / step).ceil() as i32)
                    .map(|index| (f64::from(index) * step * 1e6).round() / 1e6)
                    .collect()
            }
            Self::Logarithmic => (0..=(highest.log10().ceil() as i32).max(1))
                .map(|power| 10f64.powi(power))
                .collect(),
        }
    }

    /// From 0 at the first of `ticks` to 1 at the last.
    fn share(self, value: f64, ticks: &[f64]) -> f64 {
        let end = ticks[ticks.len() - 1];
        let share = match self {
            Self::Linear => value / end,
            Self::Logarithmic => value.ln() / end.ln(),
        };
        share.clamp(0.0, 1.0)
    }
}

impl Display for Chart {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let highest = |axis: usize| {
            self.curves
                .iter()
                .flat_map(|curve| &curve.points)
                .map(|point| point[axis])
                .fold(0.0, f64::max)
        };
        let epochs = Scale::Linear.ticks(highest(0));
        let values = self.scale.ticks(highest(1));
        let x = |epoch| LEFT + (RIGHT - LEFT) * Scale::Linear.share(epoch, &epochs);
        let y = |value| BOTTOM - (BOTTOM - TOP) * self.scale.share(value, &values);

        let Self { title, axis, .. } = self;
        write!(
            f,
            "<figure><figcaption>{title}</figcaption><svg viewBox=\"0 0 340 230\" role=img aria-label=\"{title} by {axis}. A table has the figures.\">"
        )?;
        for &value in &values {
            let y = y(value);
            let label = if value < 1e5 {
                format!("{value}")
            } else {
                format!("{value:e}")
            };
            write!(
                f,
                "<path class=grid d=\"M{LEFT} {y:.1}H{RIGHT}\"/><text x={} y={:.1} text-anchor=end>{label}</text>",
                LEFT - 6.0,
                y + 4.0
            )?;
        }
        for &epoch in &epochs {
            write!(
                f,
                "<text x={:.1} y={} text-anchor=middle>{epoch}</text>",
                x(epoch),
                BOTTOM + 17.0
            )?;
        }
        write!(
            f,
            "<text x={} y={} text-anchor=middle>{axis}</text>",
            (LEFT + RIGHT) / 2.0,
            BOTTOM + 35.0
        )?;
        if let Some(epoch) = self.best {
            write!(
                f,
                "<path class=kept d=\"M{:.1} {TOP}V{BOTTOM}\"/>",
                x(epoch)
            )?;
        }
        for Curve {
            name,
            class,
            points: curve,
        } in &self.curves
        {
            let name = escape(name);
            let points = Vec::from_iter(
                curve
                    .iter()
                    .map(|&[epoch, value]| format!("{:.1},{:.1}", x(epoch), y(value))),
            );
            write!(
                f,
                "<g class={class}><polyline points=\"{}\"/>",
                points.join(" ")
            )?;
            for &[epoch, value] in curve.iter().filter(|_| curve.len() <= MAX_DOTS) {
                write!(
                    f,
                    "<circle cx={:.1} cy={:.1} r=2.5><title>{name}, {axis} {epoch:.1}: {value:.2}</title></circle>",
                    x(epoch),
                    y(value)
                )?;
            }
            f.write_str("</g>")?;
        }
        f.write_str("</svg></figure>")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_reach_the_highest_value() {
        assert_eq!(
            Scale::Linear.ticks(41.3),
            [0.0, 10.0, 20.0, 30.0, 40.0, 50.0]
        );
        assert_eq!(Scale::Linear.ticks(0.3), [0.0, 0.1, 0.2, 0.3]);
        assert_eq!(Scale::Linear.ticks(7.0), [0.0, 2.0, 4.0, 6.0, 8.0]);
        assert_eq!(Scale::Logarithmic.ticks(130.0), [1.0, 10.0, 100.0, 1000.0]);
    }
}
