//! `--device auto`: a GPU is used only once it has shown, on this machine and this model, that it
//! is right and faster.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use burn::tensor::Device;
use shared::engine_check;
use shared::model_file::ModelFile;
use shared::replicas::Replicas;
use train::Trainer;

use super::{Gpus, Hardware, gpu};
use crate::terminal::{grouped, rounded};

/// How long a GPU may take, which goes mostly to compiling its shaders.
const GPU_TIME_LIMIT: Duration = Duration::from_secs(45);
/// No update is begun on the CPU after this.
const CPU_TIME_LIMIT: Duration = Duration::from_secs(3);
/// The most updates on each device. The fastest counts, as the first ones compile and allocate.
const UPDATES: usize = 6;
/// For tests on machines without a GPU: if set, a software adapter is tried as if it were real.
const TRY_SOFTWARE: &str = "BLEUPRINT_TRY_SOFTWARE_GPU";

/// The GPUs to try, if there are any.
fn candidate() -> Option<Gpus> {
    let software = || std::env::var_os(TRY_SOFTWARE).and_then(|_| gpu::any().ok());
    // A broken driver can panic or hang as soon as it is opened.
    let (sender, found) = mpsc::channel();
    std::thread::spawn(move || sender.send(gpu::real().or_else(software)));
    found.recv_timeout(GPU_TIME_LIMIT).unwrap_or_else(|_| {
        crate::say!("The GPU's driver does not start. Using the CPU.");
        None
    })
}

/// The GPUs, if they agree with `cpu` on this trainer's gradients and are faster; otherwise `cpu`.
pub fn faster_for_training(cpu: Hardware, trainer: &Trainer) -> Result<Hardware> {
    let Some(gpus) = candidate() else {
        return Ok(cpu);
    };
    let copy = trainer.clone();
    let Some(gpu_speed) = best_on(&gpus, move |gpus, speeds| try_training(gpus, copy, speeds))
    else {
        return Ok(cpu);
    };
    let began = Instant::now();
    let mut copy = trainer.clone();
    let mut cpu_speed = 0.0;
    for _ in (0..UPDATES).take_while(|_| began.elapsed() < CPU_TIME_LIMIT) {
        cpu_speed = timed_update(&mut copy, &cpu.replicas)?.max(cpu_speed);
    }
    let is_faster = gpu_speed > cpu_speed;
    crate::say!(
        "The GPU agrees with the CPU, and trains on {} tokens a second against its {}. Using the {}.",
        grouped(gpu_speed as usize),
        grouped(cpu_speed as usize),
        if is_faster { "GPU" } else { "CPU" }
    );
    if is_faster { gpus.open() } else { Ok(cpu) }
}

/// Checks each GPU, and then sends the speed of each update for as long as someone listens.
fn try_training(gpus: &Gpus, mut trainer: Trainer, speeds: &Reports) -> Result<()> {
    check_training(&gpus.devices, &trainer)?;
    let replicas = Replicas::on_gpus(gpus.devices.clone())?;
    trainer.move_to(replicas.device());
    for _ in 0..UPDATES {
        speeds.send(Ok(timed_update(&mut trainer, &replicas)?))?;
    }
    Ok(())
}

/// Fails unless each of `devices` makes the CPU's update.
pub fn check_training(devices: &[Device], trainer: &Trainer) -> Result<()> {
    for device in devices {
        trainer.check_against_cpu(&Replicas::on_gpus(vec![device.clone()])?, device)?;
    }
    Ok(())
}

/// Makes an update, and returns its target tokens a second.
fn timed_update(trainer: &mut Trainer, replicas: &Replicas) -> Result<f64> {
    let began = Instant::now();
    let step = trainer.step(replicas);
    replicas.wait()?;
    Ok(step.loss.target_tokens as f64 / began.elapsed().as_secs_f64())
}

/// The GPU, if it gives the CPU's logits for this model.
pub fn sound_gpu_for(model: &ModelFile) -> Result<Option<Hardware>> {
    let Some(gpus) = candidate() else {
        return Ok(None);
    };
    let model = model.clone();
    let passed = best_on(&gpus, move |gpus, reports| {
        pollster::block_on(engine_check::check(model, &gpus.devices[0]))?;
        Ok(reports.send(Ok(0.0))?)
    });
    passed.map(|_| gpus.open()).transpose()
}

/// Where a trial sends each figure that it measures.
type Reports = Sender<Result<f64>>;

/// The highest figure that `trial` reports on `gpus`. Says why if it fails.
fn best_on(
    gpus: &Gpus,
    trial: impl FnOnce(&Gpus, &Reports) -> Result<()> + Send + 'static,
) -> Option<f64> {
    crate::say!(
        "Trying the GPU ({}) for up to {}. --device cpu or gpu skips this.",
        gpus.description,
        rounded(GPU_TIME_LIMIT)
    );
    let copy = gpus.clone();
    let best = best_within(GPU_TIME_LIMIT, move |reports| trial(&copy, reports));
    match gpu::first_logged_error().map_or(best, |error| Err(anyhow!("it reports {error}"))) {
        Ok(best) => Some(best),
        Err(reason) => {
            crate::say!("The GPU is not fit for use: {reason:#}. Using the CPU.");
            None
        }
    }
}

/// The highest figure that `trial` reports within `limit`. It runs on a thread of its own, which is
/// left behind if it hangs, and whose next report fails once the time is up.
fn best_within(
    limit: Duration,
    trial: impl FnOnce(&Reports) -> Result<()> + Send + 'static,
) -> Result<f64> {
    let deadline = Instant::now() + limit;
    let (sender, reports) = mpsc::channel();
    let thread = std::thread::spawn(move || {
        if let Err(error) = trial(&sender) {
            let _ = sender.send(Err(error));
        }
    });
    let mut best: Option<f64> = None;
    loop {
        match reports.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(figure) => best = Some(figure?.max(best.unwrap_or(0.0))),
            Err(RecvTimeoutError::Timeout) => break,
            Err(RecvTimeoutError::Disconnected) => match thread.join() {
                Ok(()) => break,
                Err(_) => bail!("its driver or library has crashed"),
            },
        }
    }
    best.ok_or_else(|| anyhow!("it has not finished in {}", rounded(limit)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(600);

    fn report(reports: &Reports, figures: &[f64]) {
        for &figure in figures {
            reports.send(Ok(figure)).unwrap();
        }
    }

    #[test]
    fn the_fastest_update_counts() {
        let best = best_within(AMPLE, |reports| {
            report(reports, &[1.0, 9.0, 7.0]);
            Ok(())
        });
        assert_eq!(best.unwrap(), 9.0);
    }

    #[test]
    fn an_error_or_a_panic_fails_the_trial_however_fast_it_was() {
        let failed = best_within(AMPLE, |reports| {
            report(reports, &[1e9]);
            bail!("out of memory")
        });
        assert_eq!(failed.unwrap_err().to_string(), "out of memory");
        let crashed = best_within(AMPLE, |reports| {
            report(reports, &[1e9]);
            panic!("device lost")
        });
        assert!(crashed.unwrap_err().to_string().contains("crashed"));
    }

    #[test]
    fn a_trial_that_hangs_is_left_behind() {
        let (_never_sent, forever) = mpsc::channel::<()>();
        let hung = best_within(Duration::from_millis(10), move |_| Ok(forever.recv()?));
        assert!(hung.unwrap_err().to_string().contains("has not finished"));
    }
}
