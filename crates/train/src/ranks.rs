//! Data parallelism over several processes, each of which has its own [`Replicas`] and makes the
//! same updates. How they talk is left to the caller.

use burn::tensor::{Device, Tensor, TensorData};

use super::Replicas;
use super::executor::{Executor, Gradients, Objective, ShardSum};
use ops::copy_to_device;
use shared::model::Pair;

/// This process's part in a run that several share.
pub struct Rank<'a, AllReduce> {
    pub replicas: &'a Replicas,
    /// How many replicas the ranks before this one have, and how many all have.
    pub replicas_before: usize,
    pub replicas_in_all: usize,
    /// Replaces the values that each rank passes to it by their sum over all ranks.
    pub all_reduce: AllReduce,
}

impl<AllReduce: Fn(&mut [f32]) + Sync> Executor for Rank<'_, AllReduce> {
    /// The shards are those of one process with all the replicas.
    fn gradients(&self, objective: &Objective, batch: &[Pair]) -> Gradients {
        let Self { replicas, .. } = self;
        let trainable = objective.parameters.0.iter().filter(|it| it.trainable);
        let shapes = Vec::from_iter(trainable.map(|it| it.values.dims()).chain([[1, 1]]));

        let length = shapes.iter().map(|[rows, columns]| rows * columns).sum();
        let mut values = Vec::with_capacity(length);
        let own = objective.sums_on(replicas, batch, self.replicas_before, self.replicas_in_all);
        if !own.is_empty() {
            let own = replicas.install(|| Gradients::reduce(own, replicas.device()));
            let tensors = [own.tensors, vec![own.nll]].concat();
            for tensor in copy_to_device(tensors, &Device::flex()) {
                let data = tensor.into_data();
                values.extend_from_slice(data.as_slice::<f32>().expect("a gradient is f32"));
            }
        }
        // A batch may have fewer pairs than there are replicas.
        values.resize(length, 0.0);

        (self.all_reduce)(&mut values);
        let mut rest = values.as_slice();
        let tensors = shapes.into_iter().map(|dims| {
            let own = rest
                .split_off(..dims[0] * dims[1])
                .expect("the sums are as many as the values");
            Tensor::from_data(TensorData::new(own.to_vec(), dims), &Device::flex())
        });
        let mut gradients = copy_to_device(tensors.collect(), replicas.device());
        let nll = gradients.pop().expect("the loss comes last");
        replicas.install(|| Gradients::reduce(vec![ShardSum { nll, gradients }], replicas.device()))
    }

    fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.replicas.install(work)
    }
}
