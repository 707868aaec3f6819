//! The `rosenblatt` command.

fn main() -> std::process::ExitCode {
    rosenblatt::cli::main(std::env::args_os().skip(1).collect()).into()
}
