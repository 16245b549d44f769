use web::post::{listen, send};
use web::scoring::{Input, Reply, Request, Stage, differences, score};

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        let reason = panic.payload_as_str().unwrap_or("the scorer crashed");
        send(&Reply::Failed(reason.into()));
    }));
    listen(|request| match request {
        Request::Boxes(input) => send(&Reply::Finished(score_in_stages(&input))),
        Request::Lines(lines) => send(&lines.score().map_or_else(Reply::Failed, Reply::Scored)),
    });
    send(&Reply::Started);
}

fn score_in_stages(input: &Input) -> Result<(), String> {
    let read = input.with_test_sets_read()?;
    if let Some(read) = &read {
        send(&Reply::Read(read.clone()));
    }
    let input = read.as_ref().unwrap_or(input);
    score(input, |stage| {
        let is_first = matches!(stage, Stage::Bleu(_));
        send(&Reply::Stage(stage));
        if let Some(stage) = is_first.then(|| differences(input)).flatten() {
            send(&Reply::Stage(stage));
        }
    })
}
