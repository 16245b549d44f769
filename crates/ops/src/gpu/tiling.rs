//! How burn's matrix product (the crate cubek) is told to cut up its work.

use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use cubecl::client::Client;
use cubecl::prelude::{AddressType, TensorBinding};
use cubek::matmul::definition::{MatmulElems, MatmulGlobalElems, MatmulProblem};
use cubek::matmul::launch::launch_ref;
use cubek::matmul::multi_level::Strategy::DoubleCyclicCmma;
use cubek::matmul::multi_level::components::stage::PartitionBuffering;
use cubek::matmul::multi_level::components::tile::TileMatmulKind;
use cubek::matmul::multi_level::definition::{BatchMatmulBlueprint, TilingScheme};
use cubek::matmul::routine::BlueprintStrategy;
use cubek::matmul::strategy::Strategy;
use cubek::std::InputBinding;
use cubek::std::cube_count::{CubeCountStrategy, GlobalOrder, HypercubeBlueprint};

/// The side of a cube's tile of the result.
pub const TILE: usize = 128;
/// The terms of each sum that a cube holds at a time, in two buffers.
pub const STAGE_DEPTH: usize = 2 * INSTRUCTION as usize;
/// The side of the matrices that one instruction of the tensor cores multiplies.
const INSTRUCTION: u32 = 16;
/// The units that run an instruction together. NVIDIA calls such a plane a warp.
const PLANE: u32 = 32;
/// The planes down and across a tile.
const PLANES: [u32; 2] = [2, 4];

/// Writes the product of each pair of matrices in two stacks to `results`.
pub fn multiply_stacks(left: CubeTensor, right: CubeTensor, results: CubeTensor) {
    let client = results.client.clone();
    let [factor, sum] = [left.dtype, results.dtype].map(dtype_to_storage_type);
    let types = MatmulGlobalElems {
        lhs: factor,
        rhs: factor,
        out: sum,
    };
    let operands = [left, right, results].map(CubeTensor::binding);
    let strategy = match suits_tuned_tiling(&client, &types) {
        true => tuned_tiling(&operands, &types),
        false => Strategy::Auto,
    };
    let [left, right, results] = operands;
    let [left, right] = [left, right].map(|it| InputBinding::new(it, factor));
    let types = &mut MatmulElems::from_globals(&types);
    launch_ref(&strategy, &client, left, right, results, types)
        .expect("the device has products of this type");
}

fn suits_tuned_tiling(client: &Client, types: &MatmulGlobalElems) -> bool {
    let properties = client.properties();
    let planes = [
        properties.hardware.plane_size_min,
        properties.hardware.plane_size_max,
    ];
    let wanted = ([types.lhs, types.rhs, types.out], [INSTRUCTION; 3]);
    let mut instructions = properties.features.matmul.cmma.iter();
    planes == [PLANE; 2]
        && instructions.any(|it| ([it.a_type, it.b_type, it.cd_type], [it.m, it.n, it.k]) == wanted)
}

/// The fastest tiling of those that were timed on an H100.
fn tuned_tiling(operands: &[TensorBinding; 3], types: &MatmulGlobalElems) -> Strategy {
    let [left, right, results] = operands;
    let problem = MatmulProblem::from_shapes_and_strides(
        left.shape.clone(),
        right.shape.clone(),
        results.shape.clone(),
        left.strides.clone(),
        right.strides.clone(),
        results.strides.clone(),
        types.clone(),
        AddressType::U32,
        None,
        None,
    )
    .expect("each stack lies by rows or by columns");
    let [down, across] = PLANES.map(|planes| TILE as u32 / INSTRUCTION / planes);
    let scheme = TilingScheme::builder()
        .with_tile_size((INSTRUCTION, INSTRUCTION, INSTRUCTION).into())
        .with_partition_size((down, across, 1).into())
        .with_stage_size((PLANES[0], PLANES[1], 1).into())
        .build()
        .expect("every size is given");
    let order_of_cubes = HypercubeBlueprint::builder()
        .global_order(GlobalOrder::SwizzleRow(4))
        .cube_count_strategy(CubeCountStrategy::FromProblem)
        .build();
    let blueprint = BatchMatmulBlueprint::builder(TileMatmulKind::Cmma, scheme, PLANE, &problem)
        .partition_buffering(PartitionBuffering::Single)
        .stage_buffering(2)
        .hypercube_blueprint(order_of_cubes)
        .build();
    DoubleCyclicCmma(BlueprintStrategy::Forced(blueprint)).into()
}
