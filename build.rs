fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The SDK has some 350,000 pointers in its data. At a fixed address none needs relocating when a
    // process starts, which would cost each one time and private memory.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
