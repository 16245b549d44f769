fn main() {
    trainer::main(std::env::args_os().collect())
}
