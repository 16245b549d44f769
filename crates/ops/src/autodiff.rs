//! Enters a kernel with a hand-written backward pass into burn's graph.

use std::fmt;
use std::sync::{Arc, Mutex};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::{Autodiff, Backend, DispatchKindConversion, DispatchTensor};
use burn::tensor::Tensor;

type Pullback<const N: usize> = Box<dyn FnOnce(Tensor<2>) -> [Tensor<2>; N] + Send>;

/// Runs `forward` on `inputs`, which are on the backend `B`, and makes its output their child.
/// `operand` turns a tensor into the form that the kernel takes.
pub fn record<B: Backend, M: Into<Tensor<2>> + 'static, const N: usize, Pull>(
    inputs: [Tensor<2>; N],
    operand: fn(Tensor<2>) -> M,
    forward: impl FnOnce([M; N]) -> (M, Pull),
) -> Tensor<2>
where
    Pull: FnOnce(M) -> [M; N] + Send + 'static,
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
{
    let inputs = inputs.map(|input| {
        let primitive = input.autodiff().try_into_primitive::<Autodiff<B>>();
        primitive.expect("all operands are on one device")
    });
    let parents = inputs.each_ref().map(|input| input.node());
    let values = inputs.map(|input| Tensor::from_primitive::<B>(input.into_primitive()));
    let (output, backward) = forward(values.map(operand));
    let output = primitive::<B>(output.into());

    let node = Backward::<B, N>::prepare::<NoCheckpointing>(FusedOperation, parents);
    let node = match node.compute_bound().stateful() {
        OpsKind::Tracked(node) => {
            let pullback = move |gradient| backward(operand(gradient)).map(M::into);
            node.finish(
                PendingBackward(Arc::new(Mutex::new(Some(Box::new(pullback))))),
                output,
            )
        }
        OpsKind::UnTracked(node) => node.finish(output),
    };
    Tensor::from_primitive::<Autodiff<B>>(node)
}

fn primitive<B: Backend>(tensor: Tensor<2>) -> B::FloatTensorPrimitive
where
    DispatchTensor: DispatchKindConversion<B>,
{
    let primitive = tensor.try_into_primitive::<B>();
    primitive.expect("a kernel's results are on the device of its operands")
}

#[derive(Debug)]
struct FusedOperation;

/// A backward pass that has yet to run. It is shared because burn wants a state that can be cloned.
#[derive(Clone)]
struct PendingBackward<const N: usize>(Arc<Mutex<Option<Pullback<N>>>>);

impl<const N: usize> fmt::Debug for PendingBackward<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pending")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for FusedOperation
where
    DispatchTensor: DispatchKindConversion<B>,
{
    type State = PendingBackward<N>;

    fn backward(self, ops: Ops<Self::State, N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let pullback = ops.state.0.lock().expect("never poisoned").take();
        let gradient = Tensor::from_primitive::<B>(grads.consume::<B>(&ops.node));
        let gradients = pullback.expect("each node is differentiated once")(gradient);
        for (parent, gradient) in ops.parents.into_iter().zip(gradients) {
            if let Some(parent) = parent {
                grads.register::<B>(parent.id, primitive::<B>(gradient));
            }
        }
    }
}
