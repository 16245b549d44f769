fn main() {
    web::page::mount();
}
