//! Where the work runs.

use std::num::NonZero;

use anyhow::{Result, ensure};
use burn::tensor::Device;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

const MAX_THREADS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// A real GPU if there is one, otherwise the CPU
    Auto,
    Cpu,
    /// A GPU, even one emulated in software
    Gpu,
}

pub struct Hardware {
    /// One for each replica: the CPU once a thread, or each GPU. The first holds the parameters.
    pub devices: Vec<Device>,
    /// A thread for each replica.
    pub pool: ThreadPool,
    pub description: String,
}

impl Hardware {
    pub fn open(choice: DeviceChoice, threads: Option<NonZero<usize>>) -> Result<Self> {
        let gpus = match choice {
            DeviceChoice::Cpu => None,
            DeviceChoice::Auto => gpu::real(),
            DeviceChoice::Gpu => Some(gpu::real().map_or_else(gpu::any, Ok)?),
        };
        let (devices, description) = match gpus {
            Some(gpus) => gpus,
            None => {
                let threads = threads
                    .or(std::thread::available_parallelism().ok())
                    .map_or(1, NonZero::get);
                ensure!(
                    threads <= MAX_THREADS,
                    "{threads} threads are more than the limit of {MAX_THREADS}"
                );
                let plural = if threads == 1 { "" } else { "s" };
                (
                    vec![Device::flex(); threads],
                    format!(
                        "CPU, {threads} thread{plural}, {}",
                        shared::ops::instruction_set()
                    ),
                )
            }
        };
        Ok(Self {
            pool: ThreadPoolBuilder::new()
                .num_threads(devices.len())
                .build()?,
            devices,
            description,
        })
    }

    pub fn main(&self) -> &Device {
        &self.devices[0]
    }
}

#[cfg(feature = "gpu")]
mod gpu {
    use anyhow::{Result, anyhow};
    use burn::tensor::Device;

    /// The card that wgpu prefers, and any others of its make. A slower one would hold them back.
    pub fn real() -> Option<(Vec<Device>, String)> {
        let mut cards = Device::enumerate_physical();
        let first = cards.first()?.name.clone();
        let preferred = Device::wgpu_options()
            .init()
            .ok()
            .and_then(|device| device.identity());
        let name = preferred
            .map(|identity| identity.name)
            .filter(|name| cards.iter().any(|card| card.name == *name))
            .unwrap_or(first);
        cards.retain(|card| card.name == name);
        let description = format!("{} × {name}", cards.len());
        Some((
            cards
                .into_iter()
                .map(|card| card.devices.into_vec().remove(0))
                .collect(),
            description,
        ))
    }

    pub fn any() -> Result<(Vec<Device>, String)> {
        let device = Device::wgpu_options()
            .init()
            .map_err(|error| anyhow!("no GPU can be opened ({error}): use --device cpu"))?;
        let name = device
            .identity()
            .map(|identity| identity.name)
            .unwrap_or_default();
        crate::say!(
            "warning: {name} is a GPU emulated in software, and far slower than --device cpu"
        );
        Ok((vec![device], format!("{name}, in software")))
    }
}

#[cfg(not(feature = "gpu"))]
mod gpu {
    use burn::tensor::Device;

    pub fn real() -> Option<(Vec<Device>, String)> {
        None
    }

    pub fn any() -> anyhow::Result<(Vec<Device>, String)> {
        anyhow::bail!(
            "this build has no GPU support: build it with the feature `gpu`, or use --device cpu"
        )
    }
}
