//! Assertions that several test binaries share.

/// `result` is an error whose message has all of `words`.
#[track_caller]
pub fn assert_names<T>(result: rosenblatt::Result<T>, words: &[&str]) {
    let message = result.err().expect("this should have failed").to_string();
    for word in words {
        assert!(message.contains(word), "{message:?} does not say {word:?}");
    }
}
