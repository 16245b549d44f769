//! Loads a model on WebGPU, and makes sure that a fault there is heard of.

use burn::tensor::Device;
use log::{Level, LevelFilter, Log, Metadata, Record};
use shared::{engine_check, translator::Translator};

use super::{Result, fail};

/// Fails unless the GPU gives the CPU's logits for this model.
pub async fn load(model: &[u8]) -> Result<Translator> {
    log::set_logger(&FailOnError).expect("a worker loads one model");
    log::set_max_level(LevelFilter::Error);

    let device = Device::wgpu_options().init_async().await?;
    engine_check::check(model, &device).await?;
    Ok(Translator::load_on(model, &device)?)
}

/// cubecl only logs a lost device or a shader that the browser rejects, and after the latter it
/// goes on with wrong numbers: <https://github.com/tracel-ai/cubecl/issues/1641>.
struct FailOnError;

impl Log for FailOnError {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() == Level::Error
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            fail(&record.args().to_string());
        }
    }

    fn flush(&self) {}
}
