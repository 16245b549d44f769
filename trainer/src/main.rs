#[global_allocator]
static ALLOCATOR: trainer::WatchedAllocator = trainer::WatchedAllocator;

fn main() {
    trainer::main(std::env::args_os().collect())
}
