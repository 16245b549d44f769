//! Loads a model on WebGPU, and makes sure that a fault there is heard of.

use std::sync::OnceLock;

use burn::tensor::Device;
use log::{Level, LevelFilter, Log, Metadata, Record};
use shared::{engine_check, model_file::ModelFile, translator::Translator};

use super::{Result, fail};

/// Fails unless the GPU gives the CPU's logits for this model.
pub async fn load(model: ModelFile) -> Result<Translator> {
    let device = device().await?;
    engine_check::check(model.clone(), &device).await?;
    Ok(Translator::new(model, &device)?)
}

/// The worker's one device, which two models share. They are loaded one after the other.
async fn device() -> Result<Device> {
    static DEVICE: OnceLock<Device> = OnceLock::new();
    if let Some(device) = DEVICE.get() {
        return Ok(device.clone());
    }
    log::set_logger(&FailOnError).expect("nothing else sets a logger");
    log::set_max_level(LevelFilter::Error);
    let device = Device::wgpu_options().init_async().await?;
    Ok(DEVICE.get_or_init(|| device).clone())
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
