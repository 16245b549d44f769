use shared::translator::Translator;

fn main() {
    web::worker::serve(async |model| Ok(Translator::load(model)?));
}
