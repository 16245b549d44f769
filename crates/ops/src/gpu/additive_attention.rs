//! The GRU's additive attention. A *slot* is a query with one of its keys: a place in the weights.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{LOWEST, ROW_TEAM, launch, team_sum};
use super::rows::{places_of_rows, sum_rows};
use super::step_attention::listed_keys;
use super::{Lists, Matrix, any_tracked, fused};
use crate::operands::{Attended, KeyRows};

pub fn additive_attention(
    queries: Tensor<2>,
    keys: Tensor<2>,
    values: Tensor<2>,
    v: Tensor<2>,
    key_rows: &KeyRows,
) -> Attended {
    let inputs = [queries, keys, values, v];
    let columns = key_rows.columns();
    let slots_of_rows = any_tracked(&inputs).then(|| {
        let queries = (0..).step_by(columns).zip(key_rows.iter());
        let slots = queries.flat_map(|(first, rows)| (first..).zip(rows.iter().copied()));
        places_of_rows(slots, inputs[1].dims()[0])
    });
    let mut shown = None;
    let context = fused(inputs, |[queries, keys, values, v]| {
        let width = queries.columns;
        let lists = listed_keys(key_rows, &queries, &keys);
        let [scores, weights] = [(); 2].map(|()| queries.empty([queries.rows, columns]));
        let context = queries.empty_like();
        launch!(
            score,
            v,
            scores.len() * ROW_TEAM,
            [
                queries.arg(),
                keys.arg(),
                v.arg(),
                lists.arg(),
                scores.arg(),
                columns,
                width
            ]
        );
        launch!(
            softmax,
            v,
            scores.len(),
            [scores.arg(), weights.arg(), columns]
        );
        launch!(
            weigh,
            v,
            context.len(),
            [
                weights.arg(),
                values.arg(),
                lists.arg(),
                context.arg(),
                columns,
                width
            ]
        );
        shown = Some(weights.clone().into());

        (context.clone(), move |gradient: Matrix| {
            let slots = slots_of_rows.expect("an input is tracked");
            let slots = Lists::of_rows(&v, slots.iter().map(Vec::as_slice));
            let [d_scores, d_queries, d_v, d_keys, d_values] =
                [&weights, &queries, &queries, &keys, &values].map(Matrix::empty_like);
            launch!(
                score_gradients,
                v,
                weights.len() * ROW_TEAM,
                [
                    weights.arg(),
                    values.arg(),
                    context.arg(),
                    gradient.arg(),
                    lists.arg(),
                    d_scores.arg(),
                    columns,
                    width
                ]
            );
            launch!(
                query_gradients,
                v,
                queries.len(),
                [
                    queries.arg(),
                    keys.arg(),
                    v.arg(),
                    d_scores.arg(),
                    lists.arg(),
                    d_queries.arg(),
                    d_v.arg(),
                    columns,
                    width
                ]
            );
            launch!(
                key_gradients,
                v,
                keys.len(),
                [
                    queries.arg(),
                    keys.arg(),
                    v.arg(),
                    d_scores.arg(),
                    slots.arg(),
                    d_keys.arg(),
                    columns,
                    width
                ]
            );
            launch!(
                value_gradients,
                v,
                values.len(),
                [
                    weights.arg(),
                    gradient.arg(),
                    slots.arg(),
                    d_values.arg(),
                    columns,
                    width
                ]
            );
            [d_queries, d_keys, d_values, sum_rows(d_v)]
        })
    });
    let weights = shown.expect("the forward pass has run");
    Attended { context, weights }
}

/// A team's slot. One that is past its query's keys, or past the last query, has a width of 0.
#[derive(CubeType)]
struct TeamSlot {
    index: usize,
    query_start: usize,
    key_start: usize,
    width: usize,
}

#[cube]
fn own_slot(lists: &[u32], slots: usize, columns: usize, width: usize) -> TeamSlot {
    let index = ABSOLUTE_POS / ROW_TEAM;
    let query = min(index, slots - 1) / columns;
    let place = lists[2 * query] as usize + index % columns;
    let end = lists[2 * query + 1] as usize;
    TeamSlot {
        index,
        query_start: query * width,
        key_start: lists[min(place, end - 1)] as usize * width,
        width: select(index < slots && place < end, width, 0),
    }
}

#[cube(launch_unchecked)]
fn score(
    queries: &[f32],
    keys: &[f32],
    v: &[f32],
    lists: &[u32],
    scores: &mut [f32],
    columns: usize,
    width: usize,
) {
    let slot = own_slot(lists, scores.len(), columns, width);
    let member = ABSOLUTE_POS % ROW_TEAM;
    let mut sum = 0.0f32;
    for at in range_stepped(member, slot.width, ROW_TEAM) {
        sum += v[at]
            * max(
                queries[slot.query_start + at] + keys[slot.key_start + at],
                0.0,
            );
    }
    sum = team_sum(sum, ROW_TEAM);
    if member == 0 && slot.index < scores.len() {
        scores[slot.index] = select(slot.width > 0, sum, LOWEST);
    }
}

#[cube(launch_unchecked)]
fn softmax(scores: &[f32], weights: &mut [f32], columns: usize) {
    if ABSOLUTE_POS < weights.len() {
        let first = ABSOLUTE_POS / columns * columns;
        let mut highest = f32::new(LOWEST);
        for slot in first..first + columns {
            highest = max(highest, scores[slot]);
        }
        let mut total = 0.0f32;
        for slot in first..first + columns {
            total += (scores[slot] - highest).exp();
        }
        weights[ABSOLUTE_POS] = (scores[ABSOLUTE_POS] - highest).exp() / total;
    }
}

#[cube(launch_unchecked)]
fn weigh(
    weights: &[f32],
    values: &[f32],
    lists: &[u32],
    context: &mut [f32],
    columns: usize,
    width: usize,
) {
    if ABSOLUTE_POS < context.len() {
        let query = ABSOLUTE_POS / width;
        let first = lists[2 * query] as usize;
        let mut sum = 0.0f32;
        for place in first..lists[2 * query + 1] as usize {
            let value = values[lists[place] as usize * width + ABSOLUTE_POS % width];
            sum += weights[query * columns + place - first] * value;
        }
        context[ABSOLUTE_POS] = sum;
    }
}

#[cube(launch_unchecked)]
fn score_gradients(
    weights: &[f32],
    values: &[f32],
    context: &[f32],
    gradient: &[f32],
    lists: &[u32],
    d_scores: &mut [f32],
    columns: usize,
    width: usize,
) {
    let slot = own_slot(lists, weights.len(), columns, width);
    let member = ABSOLUTE_POS % ROW_TEAM;
    let mut sum = 0.0f32;
    for at in range_stepped(member, slot.width, ROW_TEAM) {
        let lead = values[slot.key_start + at] - context[slot.query_start + at];
        sum += gradient[slot.query_start + at] * lead;
    }
    sum = team_sum(sum, ROW_TEAM);
    if member == 0 && slot.index < weights.len() {
        d_scores[slot.index] = weights[slot.index] * sum;
    }
}

/// `d_v` gets a row for each query.
#[cube(launch_unchecked)]
fn query_gradients(
    queries: &[f32],
    keys: &[f32],
    v: &[f32],
    d_scores: &[f32],
    lists: &[u32],
    d_queries: &mut [f32],
    d_v: &mut [f32],
    columns: usize,
    width: usize,
) {
    if ABSOLUTE_POS < queries.len() {
        let query = ABSOLUTE_POS / width;
        let at = ABSOLUTE_POS % width;
        let first = lists[2 * query] as usize;
        let mut active = 0.0f32;
        let mut weighted = 0.0f32;
        for place in first..lists[2 * query + 1] as usize {
            let energy = queries[ABSOLUTE_POS] + keys[lists[place] as usize * width + at];
            let d_score = select(energy > 0.0, d_scores[query * columns + place - first], 0.0);
            active += d_score;
            weighted += d_score * energy;
        }
        d_queries[ABSOLUTE_POS] = active * v[at];
        d_v[ABSOLUTE_POS] = weighted;
    }
}

/// `slots` lists those of each source row. In training it has at most one.
#[cube(launch_unchecked)]
fn key_gradients(
    queries: &[f32],
    keys: &[f32],
    v: &[f32],
    d_scores: &[f32],
    slots: &[u32],
    d_keys: &mut [f32],
    columns: usize,
    width: usize,
) {
    if ABSOLUTE_POS < keys.len() {
        let row = ABSOLUTE_POS / width;
        let at = ABSOLUTE_POS % width;
        let mut active = 0.0f32;
        for place in slots[2 * row] as usize..slots[2 * row + 1] as usize {
            let slot = slots[place] as usize;
            let energy = queries[slot / columns * width + at] + keys[ABSOLUTE_POS];
            active += select(energy > 0.0, d_scores[slot], 0.0);
        }
        d_keys[ABSOLUTE_POS] = active * v[at];
    }
}

#[cube(launch_unchecked)]
fn value_gradients(
    weights: &[f32],
    gradient: &[f32],
    slots: &[u32],
    d_values: &mut [f32],
    columns: usize,
    width: usize,
) {
    if ABSOLUTE_POS < d_values.len() {
        let row = ABSOLUTE_POS / width;
        let mut sum = 0.0f32;
        for place in slots[2 * row] as usize..slots[2 * row + 1] as usize {
            let slot = slots[place] as usize;
            sum += weights[slot] * gradient[slot / columns * width + ABSOLUTE_POS % width];
        }
        d_values[ABSOLUTE_POS] = sum;
    }
}
