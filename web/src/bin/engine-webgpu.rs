fn main() {
    web::worker::serve(web::worker::webgpu::load);
}
