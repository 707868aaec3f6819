//! What the user said of each column.

use crate::common::{Error, Message, Result, Setting, message, quoted};
use crate::data::table::{ColumnOptions, Heading, Role};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnOverride {
    Ignore,
    Keep,
    Use(Role),
}

/// An override, or none, for each column.
pub(super) fn overrides(
    heading: &Heading,
    options: &ColumnOptions,
    target: usize,
) -> Result<Vec<Option<ColumnOverride>>> {
    let mut overrides = vec![None; heading.names.len()];
    for (setting, columns, asked) in [
        (Setting::Weight, options.weight.as_slice(), ColumnOverride::Use(Role::Weight)),
        (Setting::Exposure, options.exposure.as_slice(), ColumnOverride::Use(Role::Exposure)),
        (Setting::Keep, &options.keep, ColumnOverride::Keep),
        (Setting::Categorical, &options.categorical, ColumnOverride::Use(Role::Categorical)),
        (Setting::Numeric, &options.numeric, ColumnOverride::Use(Role::Numeric)),
        (Setting::Text, &options.text, ColumnOverride::Use(Role::Text)),
        (Setting::Ignore, &options.ignore, ColumnOverride::Ignore),
    ] {
        for column in columns {
            let index = heading.find(column)?;
            let refuse = |why: Message| {
                let name = quoted(&heading.names[index]);
                Err(Error::Settings(message![setting, format!(" names {name}, which "), why]))
            };
            match (overrides[index].replace(asked), asked) {
                _ if index == target && asked != ColumnOverride::Keep => {
                    return refuse(message![
                        "is the target. ",
                        Setting::Task,
                        " says how to read that"
                    ]);
                }
                (None, _) | (Some(ColumnOverride::Keep), ColumnOverride::Use(_)) => {}
                (Some(earlier), _) if earlier == asked => {}
                _ => return refuse("another option gives another role".into()),
            }
        }
    }
    Ok(overrides)
}
