use web::post::{listen, send};
use web::scoring::{ScoreInput, ScoringReply, ScoringRequest, Stage, differences, score};

fn main() {
    listen(answer, |reason| send(&ScoringReply::Failed(reason.into())));
    send(&ScoringReply::Started);
}

fn answer(request: ScoringRequest) {
    send(&match request {
        ScoringRequest::Boxes(input) => ScoringReply::Finished(score_in_stages(&input)),
        ScoringRequest::Lines(lines) => lines
            .score()
            .map_or_else(ScoringReply::Failed, ScoringReply::Scored),
    });
}

fn score_in_stages(input: &ScoreInput) -> Result<(), String> {
    let read = input.with_test_sets_read()?;
    if let Some(read) = &read {
        send(&ScoringReply::Read(read.clone()));
    }
    let input = read.as_ref().unwrap_or(input);
    score(input, |stage| {
        let is_first = matches!(stage, Stage::Bleu(_));
        send(&ScoringReply::Stage(stage));
        if let Some(stage) = is_first.then(|| differences(input)).flatten() {
            send(&ScoringReply::Stage(stage));
        }
    })
}
