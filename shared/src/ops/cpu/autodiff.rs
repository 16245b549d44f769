//! Enters a fused kernel into burn's graph.

use std::fmt;
use std::sync::{Arc, Mutex};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops, OpsKind};
use burn::backend::{Autodiff, Flex};
use burn::tensor::Tensor;

use super::Matrix;

type Pullback<const N: usize> = Box<dyn FnOnce(Matrix) -> [Matrix; N] + Send>;

/// The inputs' values and, if any of them is on an autodiff device, their nodes.
pub fn unwrap<const N: usize>(inputs: [Tensor<2>; N]) -> ([Matrix; N], Option<[NodeGuard; N]>) {
    if !inputs.iter().any(Tensor::is_autodiff) {
        return (inputs.map(Matrix::constant), None);
    }
    let inputs = inputs.map(|input| {
        let primitive = input.autodiff().try_into_primitive::<Autodiff<Flex>>();
        primitive.expect("all operands are on the CPU")
    });
    let nodes = inputs.each_ref().map(|input| input.node());
    (
        inputs.map(|input| Matrix::from_flex(input.into_primitive())),
        Some(nodes),
    )
}

/// Makes `output` a child of `parents`, with `pullback` as its backward pass.
pub fn record<const N: usize>(
    parents: [NodeGuard; N],
    output: Matrix,
    pullback: Pullback<N>,
) -> Tensor<2> {
    let output = output.into_flex();
    let node = match Fused
        .prepare::<NoCheckpointing>(parents)
        .compute_bound()
        .stateful()
    {
        OpsKind::Tracked(node) => {
            node.finish(Pending(Arc::new(Mutex::new(Some(pullback)))), output)
        }
        OpsKind::UnTracked(node) => node.finish(output),
    };
    Tensor::from_primitive::<Autodiff<Flex>>(node)
}

#[derive(Debug)]
struct Fused;

/// A backward pass that has yet to run. It is shared because burn wants a state that can be cloned.
#[derive(Clone)]
struct Pending<const N: usize>(Arc<Mutex<Option<Pullback<N>>>>);

impl<const N: usize> fmt::Debug for Pending<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pending")
    }
}

impl<const N: usize> Backward<Flex, N> for Fused {
    type State = Pending<N>;

    fn backward(self, ops: Ops<Self::State, N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let pullback = ops.state.0.lock().expect("never poisoned").take();
        let gradient = Matrix::from_flex(grads.consume::<Flex>(&ops.node));
        let gradients = pullback.expect("each node is differentiated once")(gradient);
        for (parent, gradient) in ops.parents.into_iter().zip(gradients) {
            if let Some(parent) = parent {
                grads.register::<Flex>(parent.id, gradient.into_flex());
            }
        }
    }
}
