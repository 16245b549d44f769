//! Curves over the course of a run, as SVG.

use maud::{Markup, Render, html};

/// The edges of the plot within a picture of 340 by 230.
const LEFT: f64 = 48.0;
const RIGHT: f64 = 326.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 190.0;
/// More points than this are drawn as a line alone.
const MAX_DOTS: usize = 40;

#[derive(Clone, Copy)]
pub enum Scale {
    /// An axis that starts at 0.
    Linear,
    /// An axis that starts at 1.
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
    /// The curve's class in the style sheet.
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

    /// A value's place on the axis, from 0 at the first of `ticks` to 1 at the last.
    fn share(self, value: f64, ticks: &[f64]) -> f64 {
        let end = ticks[ticks.len() - 1];
        let share = match self {
            Self::Linear => value / end,
            Self::Logarithmic => value.ln() / end.ln(),
        };
        share.clamp(0.0, 1.0)
    }
}

impl Render for Chart {
    fn render(&self) -> Markup {
        let highest = |axis: usize| {
            self.curves
                .iter()
                .flat_map(|curve| &curve.points)
                .map(|point| point[axis])
                .fold(0.0, f64::max)
        };
        let epochs = Scale::Linear.ticks(highest(0));
        let values = self.scale.ticks(highest(1));
        let tenths = |value: f64| (10.0 * value).round() / 10.0;
        let x = |epoch| tenths(LEFT + (RIGHT - LEFT) * Scale::Linear.share(epoch, &epochs));
        let y = |value| tenths(BOTTOM - (BOTTOM - TOP) * self.scale.share(value, &values));

        let Self { title, axis, .. } = self;
        html! {
            figure {
                figcaption { (title) }
                svg viewBox="0 0 340 230" role="img" aria-label={ (title) " by " (axis) ". A table has the figures." } {
                    @for &value in &values {
                        path.grid d=(format!("M{LEFT} {}H{RIGHT}", y(value))) {}
                        text x=(LEFT - 6.0) y=(y(value) + 4.0) text-anchor="end" {
                            (if value < 1e5 { format!("{value}") } else { format!("{value:e}") })
                        }
                    }
                    @for &epoch in &epochs {
                        text x=(x(epoch)) y=(BOTTOM + 17.0) text-anchor="middle" { (epoch) }
                    }
                    text x=((LEFT + RIGHT) / 2.0) y=(BOTTOM + 35.0) text-anchor="middle" { (axis) }
                    @if let Some(epoch) = self.best { path.kept d=(format!("M{} {TOP}V{BOTTOM}", x(epoch))) {} }
                    @for Curve { name, class, points } in &self.curves {
                        g class=(class) {
                            polyline points={ @for &[epoch, value] in points { (x(epoch)) "," (y(value)) " " } } {}
                            @for &[epoch, value] in points.iter().filter(|_| points.len() <= MAX_DOTS) {
                                circle cx=(x(epoch)) cy=(y(value)) r="2.5" {
                                    title { (format!("{name}, {axis} {epoch:.1}: {value:.2}")) }
                                }
                            }
                        }
                    }
                }
            }
        }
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
