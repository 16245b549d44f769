//! The trainer on tiny models, with no file and no clock.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};
use std::time::Duration;

use burn::tensor::Device;

use super::dataset::Example;
use super::*;
use ops::random::Key;
use ops::{ProductPrecision, has_precision};
use shared::model::{Architecture, GruConfig, Pair, ParameterRole, Parameters, TransformerConfig};
use shared::model_file::{Direction, Header, ModelFile};
use text::{END, SPECIALS, START, Vocabulary};

fn transformer() -> Architecture {
    Architecture::Transformer(TransformerConfig {
        encoder_layers: 1,
        decoder_layers: 1,
        width: 8,
        feed_forward: 12,
        heads: 2,
        variant: Default::default(),
    })
}

fn header(architecture: Architecture) -> Header {
    let vocabulary = Vocabulary::learn_subwords(["ein Hund"].into_iter(), 300..=300, SPECIALS);
    let directions = vec![Direction::new("de", "en", START)];
    Header::new(architecture, vocabulary, Default::default(), directions)
}

/// Five pairs, the first with a target of only the end token.
fn dataset() -> Dataset {
    let ids = [4, 8, 5, 7, END];
    let pairs = Vec::from_iter((0..5).map(|skip| Example {
        source: ids[skip..].into(),
        target: ids[4 - skip..].into(),
        start: START,
    }));
    let mut dataset = Dataset::default();
    dataset.extend(pairs.iter().map(|pair| (pair, 1.0)));
    dataset
}

fn config() -> TrainingConfig {
    TrainingConfig {
        learning_rate: 0.03,
        ..TrainingConfig::default()
    }
}

fn trainer(config: &TrainingConfig) -> Trainer {
    Trainer::from_scratch(config, header(transformer()), dataset()).unwrap()
}

fn serial() -> Serial {
    Serial(Device::flex())
}

/// Returns each update's loss.
fn train(trainer: &mut Trainer, updates: usize) -> Vec<f64> {
    let mut step = || trainer.step(&serial()).loss.mean().unwrap();
    (0..updates).map(|_| step()).collect()
}

fn values(parameters: &Parameters) -> Vec<f32> {
    let tensors = parameters.0.iter().map(|it| it.values.clone());
    tensors.flat_map(|tensor| read(tensor).unwrap()).collect()
}

/// The clipped gradient of the first update, which is ten times AdamW's first moment after it.
fn first_gradient(executor: &impl Executor, accumulate: usize, grad_clip: f64) -> Vec<f32> {
    let mut trainer = trainer(&TrainingConfig {
        grad_clip,
        accumulate: NonZero::new(accumulate).unwrap(),
        ..config()
    });
    trainer.step(executor);
    let checkpoint = trainer.checkpoint().unwrap();
    let moments = trainer.weights().0.iter().flat_map(|parameter| {
        let name = format!("{}.adam_first", parameter.name);
        read(checkpoint.optimizer_state(&name, &Device::flex()).unwrap()).unwrap()
    });
    moments.map(|moment| 10.0 * moment).collect()
}

#[test]
fn a_sampled_softmax_is_exact_when_it_samples_all_and_learns_when_it_samples_few() {
    let sampling = |samples| {
        trainer(&TrainingConfig {
            sampled_softmax: NonZero::new(samples),
            ..config()
        })
    };
    let [exact, all] = [0, 1000].map(|samples| train(&mut sampling(samples), 5));
    for (exact, all) in exact.iter().zip(all) {
        assert!((exact - all).abs() < 1e-3, "{exact} and {all}");
    }

    let mut few = sampling(20);
    let first = train(&mut few, 40)[0];
    assert!(first != exact[0] && (first - exact[0]).abs() < 0.5);
    let objective = Objective {
        sampled_softmax: None,
        ..few.objective(0.0)
    };
    let examples = dataset().select(&[0, 1, 2, 3, 4]);
    let pairs = Vec::from_iter(examples.iter().map(Example::as_pair));
    let nll = read(serial().gradients(&objective, &pairs).nll).unwrap()[0];
    assert!(f64::from(nll) / 15.0 < exact[0] / 4.0, "{nll}");
}

#[test]
fn each_optimiser_lowers_the_loss() {
    for optimizer in [OptimizerKind::AdamW, OptimizerKind::Muon] {
        let config = TrainingConfig {
            optimizer,
            ..config()
        };
        let losses = train(&mut trainer(&config), 60);
        assert!(losses[59] < losses[0] / 4.0, "{optimizer:?}: {losses:?}");
    }
}

#[test]
fn bf16_and_int8_follow_the_losses_of_f32() {
    let losses = |precision| {
        train(
            &mut trainer(&TrainingConfig {
                precision,
                ..config()
            }),
            10,
        )
    };
    let exact = losses(ProductPrecision::F32);
    for precision in [ProductPrecision::Bf16, ProductPrecision::Int8] {
        let rounded = losses(precision);
        assert_eq!(exact != rounded, has_precision(&Device::flex(), precision));
        for (exact, rounded) in exact.iter().zip(rounded) {
            assert!(
                (exact - rounded).abs() < 0.02 * exact,
                "{precision}: {exact}, {rounded}"
            );
        }
    }
}

#[test]
fn replicas_and_accumulation_find_the_gradient_of_the_whole_batch() {
    let alone = first_gradient(&serial(), 1, 1e9);
    let is_same = |found: Vec<f32>| alone.iter().zip(found).all(|(a, b)| (a - b).abs() < 1e-5);
    assert!(is_same(first_gradient(&serial(), 3, 1e9)));
    for (threads, accumulate) in [(1, 1), (2, 1), (3, 1), (8, 1), (1, 3), (2, 2), (2, 9)] {
        let replicas = Replicas::on_cpu(NonZero::new(threads).unwrap()).unwrap();
        assert!(
            is_same(first_gradient(&replicas, accumulate, 1e9)),
            "{threads} threads, {accumulate} batches"
        );
    }
}

/// With six replicas one gets no shard.
#[test]
fn two_ranks_train_as_one_process_with_all_their_replicas() {
    let replicas = |threads| Replicas::on_cpu(NonZero::new(threads).unwrap()).unwrap();
    let config = TrainingConfig {
        dropout: 0.2,
        ..config()
    };
    for threads in [[1, 1], [2, 1], [5, 1]] {
        let in_all = threads[0] + threads[1];
        let mut alone = trainer(&config);
        let losses = [(); 3].map(|()| alone.step(&replicas(in_all)).loss.mean().unwrap());

        let posted = [(); 2].map(|()| Mutex::new(Vec::new()));
        let barrier = Barrier::new(2);
        let run = |rank: usize| {
            let all_reduce = |values: &mut [f32]| {
                *posted[rank].lock().unwrap() = values.to_vec();
                barrier.wait();
                let [first, second] = posted.each_ref().map(|it| it.lock().unwrap().clone());
                barrier.wait();
                let sums = first.iter().zip(second).map(|(a, b)| a + b);
                values.copy_from_slice(&Vec::from_iter(sums));
            };
            let executor = Rank {
                replicas: &replicas(threads[rank]),
                replicas_before: rank * threads[0],
                replicas_in_all: in_all,
                all_reduce,
            };
            let mut trainer = trainer(&config);
            let losses = [(); 3].map(|()| trainer.step(&executor).loss.mean().unwrap());
            (losses, values(trainer.weights()))
        };
        let (first, second) = std::thread::scope(|scope| {
            let second = scope.spawn(|| run(1));
            (run(0), second.join().unwrap())
        });
        assert_eq!(first, (losses, values(alone.weights())), "{threads:?}");
        assert_eq!(first, second);
    }
}

#[test]
fn a_trainer_that_has_drifted_is_brought_back() {
    let mut leader = trainer(&config());
    let mut follower = trainer(&TrainingConfig {
        seed: 2,
        ..config()
    });
    train(&mut leader, 2);
    train(&mut follower, 2);
    assert_ne!(values(follower.weights()), values(leader.weights()));
    follower.align_with(&leader.checkpoint().unwrap()).unwrap();
    let saved = |trainer: &Trainer| trainer.checkpoint().unwrap().to_bytes().unwrap();
    assert_eq!(saved(&follower), saved(&leader));
}

#[test]
fn the_global_norm_is_clipped_and_the_direction_kept() {
    let free = first_gradient(&serial(), 1, 1e9);
    let clipped = first_gradient(&serial(), 1, 0.05);
    let factor = 0.05 / free.iter().map(|value| value * value).sum::<f32>().sqrt();
    assert!(factor < 0.5);
    for (free, clipped) in free.iter().zip(clipped) {
        assert!((free * factor - clipped).abs() < 1e-6);
    }
}

#[test]
fn the_ema_is_the_moving_average_of_the_plain_weights() {
    let weights = |ema_updates, updates| {
        let mut trainer = trainer(&TrainingConfig {
            ema_updates,
            ..config()
        });
        train(&mut trainer, updates);
        values(trainer.weights())
    };
    let [fourth, fifth, sixth] = [4, 5, 6].map(|updates| weights(0, updates));
    for (at, average) in weights(2, 6).into_iter().enumerate() {
        assert!((average - (fourth[at] + fifth[at] + 2.0 * sixth[at]) / 4.0).abs() < 1e-5);
    }
}

#[test]
fn a_frozen_parameter_keeps_its_values_and_all_the_others_move() {
    let header = header(transformer());
    let sizes = header.vocabulary.sizes();
    let mut before = header
        .architecture
        .initialise(sizes, Key::new(1), &Device::flex())
        .unwrap();
    for parameter in &mut before.0 {
        parameter.trainable = parameter.role != ParameterRole::Embedding;
    }
    let config = TrainingConfig {
        weight_decay: 0.1,
        ema_updates: 3,
        ..config()
    };
    let mut trainer = Trainer::new(&config, header, before.clone(), dataset()).unwrap();
    train(&mut trainer, 12);
    for after in &trainer.weights().0 {
        let before = before.0.iter().find(|it| it.name == after.name).unwrap();
        let [old, new] = [before, after].map(|it| read(it.values.clone()).unwrap());
        assert_eq!(old != new, before.trainable, "{}", after.name);
    }
}

#[test]
#[should_panic(expected = "no gradient reached the trainable parameter stray")]
fn a_trainable_parameter_without_a_gradient_is_not_passed_over() {
    let mut parameters = trainer(&config()).weights().clone();
    let mut stray = parameters.0[0].clone();
    stray.name = "stray".into();
    parameters.0.push(stray);
    let mut trainer =
        Trainer::new(&config(), header(transformer()), parameters, dataset()).unwrap();
    train(&mut trainer, 1);
}

#[test]
fn every_parameter_of_the_gru_has_a_gradient_however_short_the_pair() {
    let gru = Architecture::Gru(GruConfig {
        encoder_layers: 2,
        embedding: 6,
        hidden: 8,
        tied: true,
    });
    let config = TrainingConfig {
        batch_size: NonZero::new(1),
        teacher_forcing: [0.0, 0.0],
        ..config()
    };
    let mut trainer = Trainer::from_scratch(&config, header(gru), dataset()).unwrap();
    assert_eq!(train(&mut trainer, 5).len(), 5);
    assert_eq!(trainer.state.epochs, 1);
}

#[test]
fn a_checkpoint_resumes_to_the_same_weights_and_starts_a_run_as_a_plain_model() {
    let config = TrainingConfig {
        optimizer: OptimizerKind::Muon,
        batch_size: NonZero::new(2),
        dropout: 0.2,
        ema_updates: 4,
        relative_steps: true,
        freeze: vec!["encoder.0.attention".into()],
        ..config()
    };
    let mut whole = trainer(&config);
    train(&mut whole, 7);
    let bytes = whole.checkpoint().unwrap().to_bytes().unwrap();
    let checkpoint = ModelFile::from_bytes(&bytes).unwrap();
    let mut resumed = Trainer::resume(&config, &checkpoint, dataset()).unwrap();
    assert_eq!(train(&mut resumed, 6), train(&mut whole, 6));
    assert_eq!(values(resumed.weights()), values(whole.weights()));

    let fresh = Trainer::from_model(&config, &checkpoint, dataset()).unwrap();
    assert_eq!(fresh.weights().count(), whole.weights().count());
    assert_eq!(fresh.state.updates, 0);
}

#[test]
fn a_relative_step_is_a_share_of_each_matrix() {
    let config = TrainingConfig {
        relative_steps: true,
        ..config()
    };
    let mut trainer = trainer(&config);
    let before = trainer.weights().clone();
    let rate = trainer.step(&serial()).learning_rate as f32;
    for (before, after) in before.0.iter().zip(&trainer.weights().0) {
        let [old, new] = [before, after].map(|it| read(it.values.clone()).unwrap());
        let size = match before.role {
            ParameterRole::Vector => 0.05,
            _ => (old.iter().map(|it| it * it).sum::<f32>() / old.len() as f32).sqrt(),
        };
        // AdamW's first step has the size of its rate, wherever there is a gradient.
        let steps = old.iter().zip(new).map(|(old, new)| (old - new).abs());
        let share = steps.fold(0.0, f32::max) / size;
        assert!(
            (share / rate - 1.0).abs() < 0.01,
            "{}: {share}",
            before.name
        );
    }
}

#[test]
fn validation_is_due_after_each_epoch_and_interval_until_the_limit() {
    let mut trainer = trainer(&TrainingConfig {
        batch_size: NonZero::new(1),
        validate_every: NonZero::new(3).unwrap(),
        steps: NonZero::new(7),
        ..config()
    });
    let due = [(); 7].map(|()| {
        trainer.step(&serial());
        trainer.due()
    });
    use Due::{End, Step, Validation};
    assert_eq!(
        due,
        [Step, Step, Validation, Step, Validation, Validation, End]
    );
}

#[test]
fn a_timed_run_follows_the_time_that_it_is_told() {
    let mut trainer = trainer(&TrainingConfig {
        max_time: Some(TimeSpan(Duration::from_secs(100))),
        batch_size: NonZero::new(1),
        ..config()
    });
    for (seconds, due) in [(50, Due::Step), (99, Due::Step), (100, Due::End)] {
        trainer.step(&serial());
        trainer.record_time(Duration::from_secs(seconds), Duration::from_secs(1));
        assert_eq!(trainer.due(), due, "{seconds}");
    }
}

#[test]
fn an_extension_counts_on_and_has_a_schedule_of_its_own() {
    let limited_to = |steps| TrainingConfig {
        steps: NonZero::new(steps),
        warmup: 2,
        decay: Decay::Linear,
        ..config()
    };
    let rates = |trainer: &mut Trainer| [(); 10].map(|()| trainer.step(&serial()).learning_rate);
    let mut first = trainer(&limited_to(10));
    let first_rates = rates(&mut first);

    let mut extension = trainer(&limited_to(20));
    let best = Quality {
        bleu: 0.0,
        loss: 1.0,
    };
    extension.extend_from(first.progress(), best);
    assert_eq!(rates(&mut extension), first_rates);
    assert_eq!(extension.due(), Due::End);
    assert_eq!(extension.progress().updates, 20);
    assert_eq!(extension.progress().epochs, 20.0);
}

/// An executor that spoils what the CPU computes.
struct Faulty<F>(F);

impl<F: Fn(&mut Gradients) + Sync> Executor for Faulty<F> {
    fn gradients(&self, objective: &Objective, batch: &[Pair]) -> Gradients {
        let mut gradients = serial().gradients(objective, batch);
        self.0(&mut gradients);
        gradients
    }

    fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        work()
    }
}

#[test]
fn a_device_with_a_wrong_loss_or_one_wrong_gradient_is_found_out() {
    let trainer = trainer(&config());
    let verdict =
        |fault: fn(&mut Gradients)| trainer.check_against_cpu(&Faulty(fault), &Device::flex());
    let complaint = |fault| verdict(fault).unwrap_err().to_string();
    verdict(|found| found.nll.inplace(|nll| nll * 1.0001)).unwrap();
    assert!(complaint(|found| found.nll.inplace(|nll| nll * 1.1)).contains("its loss"));
    assert!(complaint(|found| found.nll.inplace(|nll| nll * f32::NAN)).contains("its loss"));
    let zeroed = complaint(|found| found.tensors.last_mut().unwrap().inplace(|it| it * 0.0));
    assert!(zeroed.contains("its gradient of"), "{zeroed}");
}

#[test]
fn a_small_error_in_a_gradient_is_a_fault_only_if_it_recurs() {
    let trainer = trainer(&config());
    let passes = |factor: f32, faulty_draws: usize| {
        let draws = AtomicUsize::new(0);
        let device = Faulty(|found: &mut Gradients| {
            if draws.fetch_add(1, Relaxed) < faulty_draws {
                (found.tensors.iter_mut()).for_each(|it| it.inplace(|it| it * factor));
            }
        });
        trainer.check_against_cpu(&device, &Device::flex()).is_ok()
    };
    assert!(passes(1.03, 1) && passes(1.03, 2));
    assert!(!passes(1.03, usize::MAX));
    assert!(!passes(1.5, 1) && !passes(f32::NAN, 1));
}

#[test]
fn the_step_that_a_device_must_repeat_moves_each_matrix_against_its_gradient() {
    let trainer = trainer(&config());
    let examples = trainer.next_batch();
    let pairs = Vec::from_iter(examples.iter().map(|example| example.as_pair()));
    let gradients = serial().gradients(&trainer.objective(0.0), &pairs);
    let changes = trainer.weight_changes(&gradients, &Device::flex()).unwrap();
    let both = changes.iter().zip(gradients.tensors);
    for (change, gradient) in both.filter(|(_, gradient)| gradient.dims()[0] > 1) {
        let gradient = crate::read(gradient).unwrap();
        assert!(change.iter().zip(gradient).map(|(a, b)| a * b).sum::<f32>() < 0.0);
        assert!(change.iter().any(|change| change.abs() > 0.01));
    }
}
