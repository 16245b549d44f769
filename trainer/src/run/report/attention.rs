//! Attention maps of the validation samples, at the first validation and at the best.

use maud::{Markup, html};
use train::AttentionMap;

use crate::run::folder::ValidationRecord;

/// The least share of the attention, in per cent, that gets a square.
const FAINTEST: u8 = 3;

/// `records` are those of one direction. Nothing is drawn for a run that has no maps.
pub fn maps(records: &[&ValidationRecord]) -> Markup {
    let mut shown = Vec::from_iter(
        [Some(records[0]), super::best(records)]
            .into_iter()
            .flatten(),
    );
    shown.dedup_by_key(|record| record.update);
    let samples = 0..records[0].validation.samples.len();
    let of_sample = |index: usize| {
        let maps = shown.iter().filter_map(move |record| {
            Some((
                *record,
                record.validation.samples.get(index)?.attention.as_ref()?,
            ))
        });
        Some(Vec::from_iter(maps)).filter(|maps| !maps.is_empty())
    };
    let samples = Vec::from_iter(samples.filter_map(of_sample));
    html! {
        @if !samples.is_empty() {
            h3 { "Where it looked" }
            p.note {
                "Each row is a word that the model wrote. The larger a square, the more it attended to that word of the source. "
                "As a model learns, its attention gathers on the word that it is translating."
            }
        }
        @for maps in samples {
            div.charts.pairs.maps {
                @for (record, map) in maps {
                    figure.wide tabindex="0" {
                        figcaption {
                            (format!("Epoch {:.1}", record.epoch))
                            @if record.update == records[0].update { ", the first validation" } @else { ", the best" }
                        }
                        (table(map))
                    }
                }
            }
        }
    }
}

fn table(map: &AttentionMap) -> Markup {
    html! {
        table.attention {
            tr { td {} @for word in &map.source { th scope="col" { span { (word) } } } }
            @for (word, shares) in &map.target {
                tr {
                    th scope="row" { (word) }
                    @for &share in shares {
                        td {
                            @if share >= FAINTEST {
                                i title={ (share) "%" } style={ "scale:" (format!("{:.2}", (f32::from(share) / 100.0).sqrt())) } {}
                            }
                        }
                    }
                }
            }
        }
    }
}
