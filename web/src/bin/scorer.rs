use web::post::{listen, send};
use web::scoring::{Input, Reply, score};

fn main() {
    listen(|input: Input| {
        let outcome = input.with_test_sets_read().and_then(|read| {
            read.iter()
                .for_each(|read| send(&Reply::Read(read.clone())));
            score(&read.unwrap_or(input), |stage| send(&Reply::Stage(stage)))
        });
        send(&Reply::Finished(outcome));
    });
    send(&Reply::Started);
}
