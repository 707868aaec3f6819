//! The binary, the examples and the documentation's commands, run as a user would.

mod docs;
mod examples;
mod export;
mod files;
mod train;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const IRIS: &str = include_str!("../../datasets/iris.csv");
const BINARY: &str = env!("CARGO_BIN_EXE_rosenblatt");

/// A scratch folder that has `iris.csv`.
struct Folder(tempfile::TempDir);

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn of(command: &mut Command, input: &str) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    /// Asserts the exit status, and that standard output, or else standard error, has `words`.
    #[track_caller]
    fn expect(self, status: i32, words: &[&str]) -> Self {
        let all = format!("{}\n{}", self.stdout, self.stderr);
        assert_eq!(self.status, Some(status), "{all}");
        for word in words {
            assert!(
                if status == 0 { &self.stdout } else { &self.stderr }.contains(word),
                "no {word:?} in\n{all}"
            );
        }
        self
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("iris.csv", IRIS);
        folder
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn pipe(&self, input: &str, arguments: &str) -> Outcome {
        Outcome::of(
            Command::new(BINARY).args(arguments.split_whitespace()).current_dir(self.0.path()),
            input,
        )
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.pipe("", arguments)
    }

    /// Runs a script with `rosenblatt` on the path.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> Outcome {
        let path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut shell = Command::new("bash");
        Outcome::of(
            shell
                .args(["-eo", "pipefail", "-c", script])
                .env("PATH", path)
                .current_dir(self.0.path()),
            "",
        )
    }
}
