fn main() {
    // `strip` would take the section from which wasm-bindgen and wasm-opt learn that SIMD and
    // reference types are in use.
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg-bins=--keep-section=target_features");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
