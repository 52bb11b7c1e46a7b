// exception, 1 input deep: a name is cut in the middle of a character.
fn main() {
    let is_mended = std::env::args().count() > 1;
    println!("Name?");
    for name in std::io::stdin().lines().map_while(Result::ok).filter(|name| !name.is_empty()) {
        let initial = if is_mended { name.chars().take(1).collect() } else { name[..1].to_string() };
        println!("Your initial is {initial}\nName?");
    }
}
