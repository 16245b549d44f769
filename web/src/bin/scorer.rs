use web::post::{listen, send};
use web::scoring::{Reply, score};

fn main() {
    listen(|input| {
        let outcome = score(&input, |stage| send(&Reply::Stage(stage)));
        send(&Reply::Finished(outcome));
    });
    send(&Reply::Started);
}
