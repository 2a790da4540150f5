//! Crashes in the way that its argument names.

fn parse_quota(text: &str) -> u32 {
    text.parse().unwrap()
}

fn check_total(total: usize) {
    assert_eq!(total, 0, "the cart is not empty");
}

#[allow(unconditional_recursion)]
fn descend(depth: u64) -> u64 {
    descend(std::hint::black_box(depth + 1)) + 1
}

extern "C" fn callback() {
    check_total(1);
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    match args[1].as_str() {
        "unwrap" => drop(parse_quota(&args[2])),
        "thread" => drop(std::thread::spawn(move || check_total(args[2].len())).join()),
        "nounwind" => callback(),
        _ => drop(descend(0)),
    }
}
