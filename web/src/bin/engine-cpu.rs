use burn::tensor::Device;
use shared::translator::Translator;

fn main() {
    web::worker::serve(async |model| Ok(Translator::new(model, &Device::flex())?));
}
