//! What a column's name says about it.

/// The lower-case words of a name such as `PassengerId` or `order_date`.
pub(super) struct Name(Vec<String>);

impl Name {
    pub(super) fn new(name: &str) -> Self {
        let mut spaced = String::new();
        for (before, c) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
            spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
            spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        }
        Self(spaced.to_lowercase().split_whitespace().map(str::to_owned).collect())
    }

    pub(super) fn is_blank(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has(&self, any: &[&str]) -> bool {
        self.0.iter().any(|word| any.contains(&word.as_str()))
    }

    pub(super) fn starts_with(&self, any: &[&str]) -> bool {
        self.0.first().is_some_and(|word| any.contains(&word.as_str()))
    }

    pub(super) fn ends_with(&self, any: &[&str]) -> bool {
        self.0.last().is_some_and(|word| any.contains(&word.as_str()))
    }

    pub(super) fn says_id(&self) -> bool {
        const ID: [&str; 3] = ["id", "uuid", "guid"];
        self.starts_with(&ID) || self.ends_with(&ID)
    }
}
