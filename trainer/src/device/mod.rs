//! Where the work runs: the CPU's cores, or the machine's GPUs.

mod choice;
#[cfg(feature = "gpu")]
mod gpu;
mod trial;

use std::num::NonZero;

use anyhow::{Context, Result};
use burn::tensor::Device;
use ops::{self, ProductPrecision};
use shared::model_file::ModelFile;
use shared::replicas::Replicas;

pub use choice::DeviceChoice;
pub use trial::faster_for_training;

const UNFIT: &str = "the GPU is not fit for use, so give --device cpu";

pub struct Hardware {
    pub replicas: Replicas,
    pub description: String,
}

impl Hardware {
    /// The CPU with all its cores, unless `threads` says how many.
    pub fn cpu(threads: Option<NonZero<usize>>) -> Result<Self> {
        let threads = threads
            .or(std::thread::available_parallelism().ok())
            .unwrap_or(NonZero::<usize>::MIN);
        let plural = if threads.get() == 1 { "" } else { "s" };
        let instructions = ops::instruction_set();
        Ok(Self {
            replicas: Replicas::on_cpu(threads)?,
            description: format!("CPU, {threads} thread{plural}, {instructions}"),
        })
    }

    /// The cards that `choice` names, or else the best real ones, or else a software adapter.
    pub fn gpu(choice: DeviceChoice) -> Result<Self> {
        if let DeviceChoice::Gpu(cards) = choice
            && !cards.numbers().is_empty()
        {
            return gpu::numbered(&cards.numbers())?.open();
        }
        if let Some(gpus) = gpu::real() {
            return gpus.open();
        }
        let software = gpu::any()?;
        crate::say!(
            "warning: the GPU is {}, and far slower than --device cpu",
            software.description
        );
        software.open()
    }

    /// Fails if these are GPUs that do not make the CPU's update for `trainer`.
    pub fn check_training(&self, trainer: &train::Trainer) -> Result<()> {
        match ops::is_cpu(self.replicas.device()) {
            true => Ok(()),
            false => trial::check_training(self.replicas.devices(), trainer).context(UNFIT),
        }
    }

    /// Adds the precision of training to the description, unless it is f32.
    pub fn note_precision(&mut self, precision: ProductPrecision) {
        let has = |precision| ops::has_precision(self.replicas.device(), precision);
        let used = match precision {
            _ if has(precision) => precision,
            ProductPrecision::Int8
                if !ops::is_cpu(self.replicas.device()) && has(ProductPrecision::Bf16) =>
            {
                ProductPrecision::Bf16
            }
            _ => ProductPrecision::F32,
        };
        if used != ProductPrecision::F32 {
            self.description += &format!(", {used}");
        }
        // The presets ask for bf16 on every device, so its lack is no news.
        if precision == ProductPrecision::Int8 && used != precision {
            crate::say!("warning: this device has no int8 products, so this run trains in {used}");
        }
    }

    /// Where to translate with `model`.
    pub fn for_model(
        choice: DeviceChoice,
        threads: Option<NonZero<usize>>,
        model: &ModelFile,
    ) -> Result<Self> {
        crate::memory::keep_freed();
        match choice {
            DeviceChoice::Cpu => Self::cpu(threads),
            DeviceChoice::Gpu(_) => {
                let gpu = Self::gpu(choice)?;
                let check = shared::engine_check::check(model.clone(), gpu.replicas.device());
                pollster::block_on(check).context(UNFIT)?;
                Ok(gpu)
            }
            DeviceChoice::Auto => {
                trial::sound_gpu_for(model)?.map_or_else(|| Self::cpu(threads), Ok)
            }
        }
    }
}

/// GPUs of one make.
#[derive(Clone)]
struct Gpus {
    devices: Vec<Device>,
    description: String,
}

impl Gpus {
    fn open(self) -> Result<Hardware> {
        gpu::end_on_logged_error();
        Ok(Hardware {
            replicas: Replicas::on_gpus(self.devices)?,
            description: self.description,
        })
    }
}

#[cfg(not(feature = "gpu"))]
mod gpu {
    use super::Gpus;

    pub fn real() -> Option<Gpus> {
        None
    }

    pub fn numbered(_: &[usize]) -> anyhow::Result<Gpus> {
        any()
    }

    pub fn any() -> anyhow::Result<Gpus> {
        anyhow::bail!(
            "this build has no GPU support: build it with the feature `gpu`, or use --device cpu"
        )
    }

    pub fn end_on_logged_error() {}

    pub fn first_logged_error() -> Option<&'static str> {
        None
    }
}
